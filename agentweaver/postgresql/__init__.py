"""Django's PostgreSQL backend, with a pool that is safe where django-q2 forks."""
