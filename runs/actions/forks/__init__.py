"""Going back to a step of a run, to take it again in a new one."""
