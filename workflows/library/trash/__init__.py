"""Deleted workflow files, kept so that they can be restored."""
