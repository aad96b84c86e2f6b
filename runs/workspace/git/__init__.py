"""The git work behind a worktree: checking out, staging, filters and trees."""
