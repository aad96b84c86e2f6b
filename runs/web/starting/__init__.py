"""Starting a run, from a page or through REST."""
