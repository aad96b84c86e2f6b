"""A project's repository: where it comes from, git, GitHub, and our files in it."""
