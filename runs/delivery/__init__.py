"""Delivering a run's change as a pull request, and the record of it."""
