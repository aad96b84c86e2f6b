"""Rules that block or redact what goes to a model, to a tool or to a person."""
