"""What each agent has learnt, and how far it is trusted."""
