"""REST clients that authenticate as a script would."""

import pytest
from rest_framework.test import APIClient

from projects.people.accounts.actions import create_api_token


@pytest.fixture
def api(db):
    """``api(user)`` is a JSON client with a real bearer token; ``api()`` has none."""

    def client_for(user=None, **scope):
        client = APIClient()
        if user:
            token = create_api_token(user, "Tests", **scope)
            client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
        return client

    return client_for
