"""The record of a run's pull request."""
