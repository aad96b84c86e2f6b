"""A change as a person reads it."""
