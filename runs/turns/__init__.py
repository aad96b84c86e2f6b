"""An agent's turn as a step sees it, whether our own loop or a coding agent takes it."""
