"""What holds agents to account between steps: scopes, triage, limits and the preview."""
