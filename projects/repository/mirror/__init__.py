"""Readable copies of what the database holds, kept in a project's working directory.

A feature passes ``writing.refresh`` a function that renders all of its files. The database stays
the truth: a copy that someone has changed is theirs, and is left alone.
"""
