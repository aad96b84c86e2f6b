"""What runs a project's commands, and what judges a change by them."""
