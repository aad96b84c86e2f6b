"""What keeps another page in the same browser, even one on this host, from using a sign-in."""

import json
import os
import subprocess
import sys

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator
from django.test import Client
from rest_framework.authentication import SessionAuthentication, TokenAuthentication

from agentweaver.asgi_middleware import same_origin_only
from projects.web.middleware import CONTENT_SECURITY_POLICY
from tests.support.routes import http_routes

BEHIND_TLS = """
import json, django
from django.core.management import call_command
from django.test import Client

django.setup()
call_command("check", deploy=True, fail_level="WARNING")
get = Client(headers={"Host": "localhost"}).get
page = get("/openapi/", headers={"X-Forwarded-Proto": "https"})
print(json.dumps([
    get("/openapi/").get("Location"),
    get("/api/projects").status_code,
    page.get("Strict-Transport-Security"),
    page.cookies["agentweaver_csrf"]["secure"],
]))
"""


@pytest.mark.slow
def test_behind_tls_the_deployment_check_is_clean_and_only_the_api_answers_in_plain(tmp_path):
    variables = {
        "DJANGO_SETTINGS_MODULE": "agentweaver.settings",
        "AGENTWEAVER_HOME": str(tmp_path),
        "AGENTWEAVER_DATABASE_URL": "",
        "AGENTWEAVER_HTTPS": "true",
    }

    done = subprocess.run(
        [sys.executable, "-c", BEHIND_TLS],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    verdict, answers = done.stdout.splitlines()
    assert verdict == "System check identified no issues (1 silenced)."
    hsts = "max-age=31536000; includeSubDomains"
    assert json.loads(answers) == ["https://localhost/openapi/", 401, hsts, True]


@pytest.mark.parametrize("path", ["/", "/admin/", "/openapi/", "/api/projects", "/absent/"])
def test_every_kind_of_answer_has_the_same_policy(client, site_admin, path):
    client.force_login(site_admin)

    headers = client.get(path).headers

    assert headers["Content-Security-Policy"] == CONTENT_SECURITY_POLICY
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"
    assert headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "landmark"),
    [
        ("/admin/", "#content"),
        ("/admin/projects/project/", "#result_list"),
        ("/admin/accounts/user/{user}/change/", "#user_form"),
        ("/openapi/", ".opblock-tag"),
    ],
)
def test_pages_from_libraries_work_under_the_policy(
    sign_in, site_admin, project, browser_problems, path, landmark
):
    page = sign_in(site_admin, path.format(user=site_admin.pk))

    page.locator(landmark).first.wait_for(timeout=60_000)  # Swagger UI computes for seconds.
    page.wait_for_load_state("load")

    assert browser_problems == []


def test_no_route_takes_a_cookie_without_checking_for_csrf():
    """REST framework exempts its views from the middleware, and checks sessions itself."""
    for route in http_routes():
        if getattr(route.view, "csrf_exempt", False):
            assert route.is_rest, route.pattern
            for each in route.view.cls.authentication_classes:
                assert each is SessionAuthentication or issubclass(each, TokenAuthentication)


@pytest.mark.parametrize("path", ["/accounts/tokens/", "/api/projects"])
@pytest.mark.parametrize(("port", "is_let_in"), [(8000, True), (3000, False)])
def test_a_page_on_another_port_cannot_post_though_it_can_read_the_csrf_cookie(
    owner, settings, path, port, is_let_in
):
    client = Client(enforce_csrf_checks=True, headers={"Host": "localhost:8000"})
    client.force_login(owner)
    token = client.get("/accounts/tokens/").cookies[settings.CSRF_COOKIE_NAME].value
    headers = {"Origin": f"http://localhost:{port}", "X-CSRFToken": token}

    response = client.post(path, {}, "application/json", headers=headers)

    assert (response.status_code != 403) is is_let_in


@pytest.mark.parametrize(
    ("host", "origin", "https", "answer"),
    [
        ("localhost:8000", "http://localhost:8000", False, "accept"),
        ("[::1]:8000", "http://[::1]:8000", False, "accept"),
        ("localhost", "https://localhost", True, "accept"),
        ("localhost", "http://localhost", True, "close"),
        ("localhost:8000", "http://localhost:3000", False, "close"),
        ("localhost:8000", "http://localhost", False, "close"),
        ("localhost:8000", "null", False, "close"),
        ("localhost:8000", "", False, "close"),
        ("rebound.test:8000", "http://rebound.test:8000", False, "close"),
    ],
)
def test_a_socket_opens_only_from_our_own_scheme_host_and_port(
    transactional_db, settings, host, origin, https, answer
):
    settings.SECURE_SSL_REDIRECT = https

    async def accepting(scope, receive, send):
        await send({"type": "websocket.accept"})

    async def connect():
        headers = [(b"host", host.encode()), (b"origin", origin.encode())]
        scope = {"type": "websocket", "headers": headers}
        socket = ApplicationCommunicator(same_origin_only(accepting), scope)
        await socket.send_input({"type": "websocket.connect"})
        return await socket.receive_output(timeout=60)

    assert async_to_sync(connect)()["type"] == f"websocket.{answer}"
