"""What machines ask of a site: whether it lives, whether it is ready, and its figures."""
