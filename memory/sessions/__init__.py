"""Working notes: what is being done now, and what is still open."""
