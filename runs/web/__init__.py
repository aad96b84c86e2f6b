"""Runs as people and programs reach them: pages, REST and live updates."""
