"""The demo: the whole flow in one command."""
