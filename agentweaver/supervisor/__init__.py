"""Keeps the web server and the two django-q2 clusters running, and takes them down together."""
