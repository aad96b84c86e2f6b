"""What holds agents to account: write scopes, the triage of a failed check and review rounds."""
