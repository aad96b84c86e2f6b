"""The team as files in a repository's ``.squad/``: writing them, and reading them in."""
