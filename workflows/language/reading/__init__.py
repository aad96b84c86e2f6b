"""Reading each part of a workflow's YAML against the grammar."""
