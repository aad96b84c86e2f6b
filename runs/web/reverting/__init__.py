"""Undoing a landed run from its page or over REST."""
