"""The tools that see the web. All that they bring back is fenced as untrusted data."""
