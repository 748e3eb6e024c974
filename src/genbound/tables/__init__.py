"""Reading a file as a table."""
