"""allauth's provider settings, from the operator's variables."""

import os
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def configured_providers() -> dict[str, dict[str, Any]]:
    oidc, github = [], []
    if values := _all_or_none("OIDC_ISSUER", "OIDC_CLIENT_ID", "OIDC_CLIENT_SECRET"):
        issuer, client_id, secret = values
        address = urlsplit(issuer)
        if address.scheme != "https" and address.hostname not in LOOPBACK:
            raise ImproperlyConfigured("AGENTWEAVER_OIDC_ISSUER must be an https:// address.")
        oidc.append(
            {
                "provider_id": "sso",
                "name": os.environ.get("AGENTWEAVER_OIDC_NAME") or "single sign-on",
                "client_id": client_id,
                "secret": secret,
                "settings": {"server_url": issuer.rstrip("/"), "oauth_pkce_enabled": True},
            }
        )
    if values := _all_or_none("GITHUB_CLIENT_ID", "GITHUB_CLIENT_SECRET"):
        github.append({"name": "GitHub", "client_id": values[0], "secret": values[1]})
    return {
        "openid_connect": {
            "APPS": oidc,
            "provider_class": "projects.people.sso.adapter.IssuerBoundProvider",
        },
        "github": {"APPS": github},
    }


def _all_or_none(*names: str) -> list[str]:
    values = {name: os.environ.get(f"AGENTWEAVER_{name}", "").strip() for name in names}
    missing = [f"AGENTWEAVER_{name}" for name, value in values.items() if not value]
    if 0 < len(missing) < len(names):
        raise ImproperlyConfigured(f"Sign-in is half set up. Also set {' and '.join(missing)}.")
    return [] if missing else list(values.values())
