"""Messages from one agent to another."""
