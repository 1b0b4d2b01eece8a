"""The `triagist` command and everything it prints."""
