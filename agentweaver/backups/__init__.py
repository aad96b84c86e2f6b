"""Copying a live installation into one file, and making an installation from that file."""
