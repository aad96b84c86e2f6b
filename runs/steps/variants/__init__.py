"""Agent steps that end in a typed result: declared outputs, and the ready-made variants."""
