"""What a trigger means, and how it is edited. Firing one is the work of ``runs.intake.automation``.

``events``, ``matching``, ``schedules``, ``rows``, ``text`` and ``wording`` know nothing of Django.
"""
