"""Installed coding agents, spoken to over the Agent Client Protocol."""
