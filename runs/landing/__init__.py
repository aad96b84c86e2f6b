"""Putting a change on the user's branch, and the record of its pull request."""
