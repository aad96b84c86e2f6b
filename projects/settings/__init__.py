"""A project's settings file, and the policies that no file may set."""
