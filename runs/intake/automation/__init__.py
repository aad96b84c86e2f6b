"""Starting workflows without a person: schedules, GitHub deliveries, webhooks and named events."""
