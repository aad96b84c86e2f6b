"""Where allauth asks what to do with an identity that a provider has vouched for."""

import logging
from hashlib import sha256
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from projects.base.connections import release_connection
from projects.people.accounts.models import User
from projects.people.invitations.links import invitation_at
from projects.people.sso import actions
from projects.refusals import Refusal

logger = logging.getLogger(__name__)


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        """Accounts are made in ``pre_social_login``, with their invitation, or not at all."""
        return False

    def get_requests_session(self) -> Any:
        """allauth asks for one before each call to a provider."""
        release_connection()
        return super().get_requests_session()

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        try:
            if sociallogin.state.get("process") == AuthProcess.CONNECT:
                _connect(request, sociallogin)
            if not sociallogin.is_existing:
                invitation = invitation_at(sociallogin.state.get("next") or "")
                person = actions.admit(sociallogin, invitation)
                if invitation and invitation.project.role_of(person):
                    sociallogin.state["next"] = invitation.project.get_absolute_url()
        except Refusal as refusal:
            raise ImmediateHttpResponse(turn_back(request, refusal.message)) from None

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: str | None = None,
        exception: Exception | None = None,
        extra_context: object = None,
    ) -> NoReturn:
        if error == AuthError.CANCELLED:
            message = f"Signing in with {provider.name} was cancelled."
        else:
            cause = exception or request.GET.get("error") or "the attempt is unknown or too old"
            logger.warning("Signing in with %s failed: %r", provider.name, cause)
            message = f"Signing in with {provider.name} failed. The server's log says why."
        raise ImmediateHttpResponse(turn_back(request, message))


def turn_back(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect("sso:methods" if request.user.is_authenticated else "account_login")


def _connect(request: HttpRequest, login: SocialLogin) -> NoReturn:
    if not isinstance(request.user, User):
        raise Refusal("sign_in_first", "Sign in first, and then connect it.")
    if not login.is_existing:
        actions.link(request.user, login)
    elif login.user != request.user:
        raise Refusal("identity_taken", "That identity is connected to another account here.")
    messages.success(request, f"You can now sign in with {login.provider.name}.")
    raise ImmediateHttpResponse(redirect("sso:methods"))


class IssuerBoundProvider(OpenIDConnectProvider):  # type: ignore[misc]
    """A subject is unique only at its issuer, so a change of issuer hands over no account."""

    def extract_uid(self, data: dict[str, Any]) -> str:
        token, profile = data.get("id_token", {}), data.get("userinfo", {})
        if not token.get("sub") or token["sub"] != profile.get("sub"):
            raise OAuth2Error("The ID token and the profile do not name the same subject.")
        return sha256(f"{token['iss']} {token['sub']}".encode()).hexdigest()
