"""The steps that reach GitHub: fetching the base, and opening a pull request."""
