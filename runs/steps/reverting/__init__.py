"""Undoing what a run has landed."""
