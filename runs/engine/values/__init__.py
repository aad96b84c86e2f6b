"""A run's inputs and its running context."""
