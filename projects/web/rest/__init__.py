"""What the REST routes of every app share."""
