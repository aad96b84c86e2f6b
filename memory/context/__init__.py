"""The four layers of memory, compiled into what one agent is told for one task."""
