from datetime import timedelta

from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from projects.accounts.models import ApiToken, User, digest_of

# Recording every use would turn each read into a write.
LAST_USED_PRECISION = timedelta(minutes=1)


def user_for_token(secret: str) -> User | None:
    tokens = ApiToken.objects.filter(digest=digest_of(secret), user__is_active=True)
    token = tokens.select_related("user").first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


class BearerTokenAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_for_token(key)
        if user is None:
            raise AuthenticationFailed("This API token is unknown or has been revoked.")
        return user, None
