"""The REST routes of the library and the grammar."""
