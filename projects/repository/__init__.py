"""A project's repository: where it comes from, git, its forge, and our files in it."""
