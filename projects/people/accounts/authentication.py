"""The one way from a bearer token to a person, for REST and for whatever else takes tokens."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from projects.people.accounts.models import ApiToken, User, digest_of
from projects.people.accounts.throttling import address_of, count_failed_sign_in

# Recording every use would turn each read into a write.
LAST_USED_PRECISION = timedelta(minutes=1)
UNUSABLE_TOKEN = "This API token is unknown, has expired or has been revoked."


def user_for_token(secret: str) -> User | None:
    """The token's holder, narrowed to its scope. Pass on this instance, not one fetched anew."""
    token = ApiToken.objects.usable().filter(digest=digest_of(secret)).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.bearer()


def reauthenticate(user: User) -> User | None:
    """For a long request: the same person and scope as they are now, if they may still come in."""
    if user.scope.token_id is None:
        current = User.objects.filter(pk=user.pk, is_active=True).first()
        is_good = current and current.get_session_auth_hash() == user.get_session_auth_hash()
        return current if is_good else None
    token = ApiToken.objects.usable().filter(pk=user.scope.token_id).first()
    return token.bearer() if token else None


class BearerTokenAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        try:
            return super().authenticate(request)
        except AuthenticationFailed:
            count_failed_sign_in(address_of(request))
            raise

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_for_token(key)
        if user is None:
            raise AuthenticationFailed(UNUSABLE_TOKEN)
        return user, None
