"""The secrets to mask where the database can be asked."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from typing import TypeVar

from django.db.models import Model

from projects.base.secrets.encryption import decrypt
from projects.base.secrets.masking import configured_secrets, secrets_in_use, worth_masking

REMEMBER_SECONDS = 1

M = TypeVar("M", bound=Model)

_columns: list[tuple[type[Model], str]] = []
_reading: tuple[float, set[str]] = (-inf, set())
_remembering_since: ContextVar[float] = ContextVar("remembering_since", default=inf)


def masked(field: str) -> Callable[[type[M]], type[M]]:
    """Decorates a model that keeps an encrypted secret in this field."""

    def register(model: type[M]) -> type[M]:
        _columns.append((model, field))
        return model

    return register


@contextmanager
def remembering_secrets() -> Iterator[None]:
    """Runs mask hundreds of texts a second. So they reuse a reading for up to a second.

    One from before the block began is never used.
    """
    outer = _remembering_since.set(time.monotonic())
    try:
        yield
    finally:
        _remembering_since.reset(outer)


def known_secrets() -> set[str]:
    """The configured secrets and the stored keys. Makes one query at most."""
    global _reading
    now, (read_at, secrets) = time.monotonic(), _reading
    if read_at <= max(_remembering_since.get(), now - REMEMBER_SECONDS):
        secrets = configured_secrets() | _stored_secrets()
        _reading = now, secrets
    return secrets | secrets_in_use()


def _stored_secrets() -> set[str]:
    first, *others = (
        model._default_manager.order_by().values_list(field, flat=True) for model, field in _columns
    )
    return worth_masking(decrypt(each) or "" for each in first.union(*others) if each)
