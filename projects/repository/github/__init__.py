"""A project's repository on GitHub: the credentials for it, its REST API and its git remote."""
