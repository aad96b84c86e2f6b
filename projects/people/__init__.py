"""Who someone is, what they may do in a project, and what they did."""
