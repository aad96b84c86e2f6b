"""Workflows from a description. The model drafts, code checks, and a person saves."""
