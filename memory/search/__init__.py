"""Full-text search that ranks alike on SQLite and PostgreSQL."""
