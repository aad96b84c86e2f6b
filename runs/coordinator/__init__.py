"""The Coordinator turns a goal into a workflow and a plan, and routes feedback on the result."""
