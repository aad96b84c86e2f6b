"""A function for each kind of node. It may be run again from the top, and then replays."""
