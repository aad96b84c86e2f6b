"""Limits on tokens and money, for a run, a project and the site."""
