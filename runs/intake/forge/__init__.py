"""Listening to a forge: how the runs' pull requests stand, and the events that triggers await."""
