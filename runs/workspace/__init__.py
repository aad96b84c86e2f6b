"""Where a run works: its worktree, its environment, and the sandbox around its commands."""
