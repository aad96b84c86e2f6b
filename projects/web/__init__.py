"""What the pages and REST routes of every app share."""
