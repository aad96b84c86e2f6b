"""The log on standard error: its format, its level, and the masking of secrets in it."""
