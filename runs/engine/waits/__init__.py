"""What a run waits for besides a person, and how a worker is woken for it."""
