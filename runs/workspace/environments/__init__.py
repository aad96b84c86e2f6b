"""Environments: what `setup` and `copy` leave, built once and copied to wherever commands run."""
