"""Telling other systems and people that a run has ended or needs review."""
