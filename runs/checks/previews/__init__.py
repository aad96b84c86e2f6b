"""What the changed app looks like when it runs, for the reviewer."""
