"""Commands that a step runs in its worktree: leave to run them, setup and the checks."""
