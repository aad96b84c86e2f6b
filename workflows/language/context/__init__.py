"""The values of a run's context: their types, references to them, and tests on them."""
