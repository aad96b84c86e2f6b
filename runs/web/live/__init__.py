"""Following a run as it happens."""
