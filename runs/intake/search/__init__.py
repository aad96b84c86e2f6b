"""Finding runs, tasks and pages."""
