"""A project's repository on GitHub or Gitea: the credentials for it, its API and its git remote."""
