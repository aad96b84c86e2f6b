"""Keeps the secrets that this server knows out of transcripts, error messages and logs."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from django.conf import settings

MASK = "[secret]"

_SECRET_NAME = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|KEY_BASE|_PAT|_PASS|_PWD|_AUTH)$",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
# Masking a password such as "postgres" would garble ordinary text, and give the password away.
_TOO_ORDINARY = re.compile(r".{0,7}|[a-z]{0,15}", re.DOTALL)


def known_secrets() -> set[str]:
    """The configured secrets and the stored keys. Makes one query."""
    from projects.providers.models import Credential  # Logging loads this module before the apps.

    stored = (credential.read_key() or "" for credential in Credential.objects.all())
    return configured_secrets() | _worth_masking(stored)


def configured_secrets() -> set[str]:
    """The secrets in the settings and the environment. Safe where the database is not."""
    return _worth_masking(
        [
            settings.SECRET_KEY,
            settings.AGENTWEAVER_MODEL_API_KEY,
            *(str(database.get("PASSWORD") or "") for database in settings.DATABASES.values()),
            *_environment_secrets(),
        ]
    )


def mask(text: str, secrets: Iterable[str]) -> str:
    # Longest first, so that a secret which contains another leaves nothing of itself behind.
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text


class MaskingFormatter(logging.Formatter):
    """Masks the finished line, so arguments and tracebacks are covered as well as the message."""

    def format(self, record: logging.LogRecord) -> str:
        return mask(super().format(record), configured_secrets())


def _environment_secrets() -> Iterator[str]:
    for name, value in os.environ.copy().items():
        if _SECRET_NAME.search(name):
            yield value.strip()
        for password in _URL_PASSWORD.findall(value):
            yield from (password, unquote(password))


def _worth_masking(values: Iterable[str]) -> set[str]:
    return {value for value in values if not _TOO_ORDINARY.fullmatch(value)}
