"""Claims runs, walks their pinned graphs and clears up after them. See docs/architecture.md."""
