"""Which step comes next: drawn edges, the gates that are owed, and the limits on loops."""
