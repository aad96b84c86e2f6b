import pytest
from django.conf import settings
from django.test import Client

from tests.runs.web.pages.server import AsgiServer


@pytest.fixture
def site(transactional_db):
    with AsgiServer() as server:
        yield server


@pytest.fixture
def visit(site, page, as_user):
    """``visit(user, run)`` opens the page of a run or a project in the browser."""

    def open_page(user, target):
        session = as_user(user).cookies[settings.SESSION_COOKIE_NAME]
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": site.url}])
        page.goto(site.url + target.get_absolute_url())
        return page

    yield open_page
    page.close()  # Before the server stops, or the page would report that.


@pytest.fixture
def as_user():
    def signed_in(user):
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def read(as_user, owner):
    """``read(run)``, ``read(project)`` or ``read(url)``: the HTML, by default the owner's."""

    def read_page(target, user=owner):
        response = as_user(user).get(
            target if isinstance(target, str) else target.get_absolute_url()
        )
        assert response.status_code == 200
        return response.text

    return read_page
