"""Keeps the secrets that this server knows out of transcripts, error messages and logs."""

import os
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from urllib.parse import unquote

from django.conf import settings

MASK = "[secret]"
REMEMBER_SECONDS = 1

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|KEY_BASE|_PAT|_PASS|_PWD|_AUTH)$",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
# Masking a password such as "postgres" would garble ordinary text, and give the password away.
_TOO_ORDINARY = re.compile(r".{0,7}|[a-z]{0,15}", re.DOTALL)

_in_use: deque[str] = deque(maxlen=200)
_reading: tuple[float, set[str]] = (-inf, set())
_remembering_since: ContextVar[float] = ContextVar("remembering_since", default=inf)


def keep_secret(secret: str) -> str:
    """Mask a credential that this process is about to send, in its log too."""
    if secret not in _in_use.copy():
        _in_use.append(secret)
    return secret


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
        secrets = _read_secrets()
        _reading = now, secrets
    return secrets | _worth_masking(_in_use.copy())


def _read_secrets() -> set[str]:
    # Logging loads this module before the apps.
    from projects.github.models import Connection, NamedToken, Server
    from projects.providers.encryption import decrypt
    from projects.providers.models import Credential

    encrypted = (
        Credential.objects.order_by()
        .values_list("encrypted_key", flat=True)
        .union(
            Connection.objects.values_list("encrypted_token"),
            NamedToken.objects.order_by().values_list("encrypted_token"),
            Server.objects.values_list("encrypted_private_key"),
        )
    )
    stored = (decrypt(each) or "" for each in encrypted if each)
    return configured_secrets() | _worth_masking(stored)


def configured_secrets() -> set[str]:
    """The secrets in the settings and the environment. Safe where the database is not."""
    return _worth_masking(
        [
            settings.SECRET_KEY,
            settings.AGENTWEAVER_MODEL_API_KEY,
            *(str(database.get("PASSWORD") or "") for database in settings.DATABASES.values()),
            *_environment_secrets(),
            *_in_use.copy(),
        ]
    )


def mask(text: str, secrets: Iterable[str]) -> str:
    # Longest first, so that a secret which contains another leaves nothing of itself behind.
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


def _environment_secrets() -> Iterator[str]:
    for name, value in os.environ.copy().items():
        if _SECRET_NAME.search(name):
            yield value.strip()
        for password in _URL_PASSWORD.findall(value):
            yield from (password, unquote(password))


def _worth_masking(values: Iterable[str]) -> set[str]:
    return {value for value in values if not _TOO_ORDINARY.fullmatch(value)}
