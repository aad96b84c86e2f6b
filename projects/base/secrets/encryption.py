"""Secrets at rest. The key is derived from SECRET_KEY, so the database alone reveals none."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(secret: str) -> str:
    return _fernet().encrypt(secret.encode()).decode()


def decrypt(token: str) -> str | None:
    """The secret, or None if it was encrypted under another SECRET_KEY."""
    try:
        return _fernet().decrypt(token).decode()
    except InvalidToken:
        return None


def _fernet() -> Fernet:
    key = salted_hmac("agentweaver.encryption", "stored secrets", algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(key))
