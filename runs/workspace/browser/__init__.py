"""A confined Chromium, whose only way out is a proxy that holds it to the web policy."""
