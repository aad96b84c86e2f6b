"""What a reviewer should know of a change whose checks passed. None of it blocks a run."""
