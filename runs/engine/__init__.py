"""A run's state and the rules that move it: leases, the journal, routing and transitions."""
