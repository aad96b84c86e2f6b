"""Telling each person, in the way that they chose, when a run needs them."""
