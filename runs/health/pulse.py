"""How a supervisor lets other processes know that a cluster takes work."""

from contextlib import suppress

from django.core.cache import cache

BEAT_SECONDS = 4
FADES_AFTER_SECONDS = 30


def beat(cluster: str) -> None:
    with suppress(OSError):  # A full disk must not stop the supervisor.
        cache.set(f"pulse:{cluster}", True, FADES_AFTER_SECONDS)


def stop(cluster: str) -> None:
    with suppress(OSError):
        cache.delete(f"pulse:{cluster}")


def is_beating(cluster: str) -> bool:
    return cache.has_key(f"pulse:{cluster}")
