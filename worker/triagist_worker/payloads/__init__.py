"""From a record's value to a ticket's id and text."""
