"""Users' files, in and out. One reader serves every command."""

from triagist_trainer.tables.tickets import Chunk, Tickets, read_tickets

__all__ = ["Chunk", "Tickets", "read_tickets"]
