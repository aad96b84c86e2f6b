"""A stand-in for GitHub on loopback: the REST calls that we make, and a real bare repository
behind git's smart HTTP. Both ask for a credential.

``github`` is the server, which the site is set to use. ``connected`` connects ``project`` to it
with a token, to deliver by pull request; ``github_app`` gives the site an App there.
"""

import pytest

from projects.repository.forge.actions import connect, save_server, set_delivery
from tests.support.github_server.server import GitHub, app_key_pem
from tests.support.github_server.wire import Answer, invalid, refusal

__all__ = ["Answer", "GitHub", "app_key_pem", "invalid", "refusal"]


@pytest.fixture
def github(db, settings, checkout, tmp_path_factory):
    """Its repository, acme/notes, starts as a copy of ``checkout``."""
    server = GitHub(tmp_path_factory.mktemp("github"), checkout)
    settings.AGENTWEAVER_GITHUB_API_URL = server.api_base
    yield server
    server.stop()


@pytest.fixture
def github_app(github, site_admin):
    return save_server(site_admin, app_id=github.app_id, private_key=app_key_pem())


@pytest.fixture
def connected(github, project, owner):
    connect(owner, project, repository=github.repository, token=github.token)
    return set_delivery(owner, project, delivery="pull_request")
