"""What the fault suite runs, how it breaks it, and what must hold afterwards."""
