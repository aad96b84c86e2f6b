"""REST clients that authenticate as a script would."""

import pytest
from rest_framework.test import APIClient

from projects.accounts.actions import create_api_token


@pytest.fixture
def api(db):
    """``api(user)`` is a JSON client with a real bearer token; ``api()`` has none."""

    def client_for(user=None):
        client = APIClient()
        if user:
            client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_api_token(user, 'Tests')}")
        return client

    return client_for
