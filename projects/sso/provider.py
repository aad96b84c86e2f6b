from hashlib import sha256
from typing import Any

from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider


class IssuerBoundProvider(OpenIDConnectProvider):  # type: ignore[misc]
    """A subject is unique only at its issuer, so a change of issuer hands over no account."""

    def extract_uid(self, data: dict[str, Any]) -> str:
        token, profile = data.get("id_token", {}), data.get("userinfo", {})
        if not token.get("sub") or token["sub"] != profile.get("sub"):
            raise OAuth2Error("The ID token and the profile do not name the same subject.")
        return sha256(f"{token['iss']} {token['sub']}".encode()).hexdigest()
