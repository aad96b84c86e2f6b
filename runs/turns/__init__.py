"""A conversation as a step sees it, whether our own loop or a coding agent holds it."""
