"""What would stop a run, found before one is started: for `doctor` and the health pages."""
