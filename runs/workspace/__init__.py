"""Where a run works: its worktree, the sandbox around its commands, and how its change lands."""
