"""Claims runs, walks their pinned graphs and journals what they do. See docs/architecture.md."""
