"""Credentials of every kind: encrypted at rest, and masked in whatever is stored or shown."""
