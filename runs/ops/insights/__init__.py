"""The dashboard: what runs came to, how long they waited, and what they cost."""
