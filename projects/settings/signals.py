from django.dispatch import Signal

budget_changed = Signal()
"""Sent with ``project``, which is None for the site's, so that waiting runs look again."""
