import asyncio

import httpx
import pytest
from asgiref.sync import async_to_sync
from django.test import Client
from django.urls import reverse

from agentweaver.asgi import application
from projects.people.accounts.actions import create_api_token

pytestmark = pytest.mark.postgresql

HTMX = {"HX-Request": "true"}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"{", "not valid JSON"),
        (b"\xff\xfe\xfd", "not valid JSON"),
        (b'{"name": NaN}', "NaN"),
        (b"[]", "JSON object"),
        (rb'{"extra": [{"a\u0000": 1}]}', "NUL"),
        (rb'{"name": "\ud800"}', "surrogate"),
        (b'{"a":' * 65 + b"1" + b"}" * 65, "nested"),
        (b"[" * 100_000, "nested"),
        (b'{"name": ["A"]}', "name: Not a valid string."),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_that_cannot_be_used_is_a_400_with_the_reason(api, owner, body, reason):
    response = api(owner).post("/api/projects", body, content_type="application/json")

    assert (response.status_code, response.json()["error"]) == (400, "invalid_request")
    assert reason in response.json()["message"]


def test_a_body_saved_with_a_byte_order_mark_is_read(api, owner):
    body = '{\r\n"name": "Café"}\r\n'.encode("utf-8-sig")

    response = api(owner).post("/api/projects", body, content_type="application/json")

    assert response.json()["name"] == "Café"


@pytest.mark.parametrize(("padding", "status"), [(0, 201), (2**30, 413)])
def test_a_chunked_body_is_read_and_limited_like_any_other(
    transactional_db, owner, padding, status
):
    headers = {
        "Authorization": f"Bearer {create_api_token(owner, 'Tests')}",
        "Content-Type": "application/json",
    }

    unsent = iter([b" " * 2**16] * (padding // 2**16))

    async def chunks():
        yield b'{"name": "Shop"}'
        for chunk in unsent:
            yield chunk
            await asyncio.sleep(0.001)

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(application)) as client:
            url = "http://localhost/api/projects"
            return await client.post(url, content=chunks(), headers=headers)

    assert async_to_sync(post)().status_code == status
    assert any(unsent) == (status == 413)


def test_a_static_file_is_not_streamed_and_can_be_revalidated(client):
    response = client.get("/static/css/board.css")
    again = client.get("/static/css/board.css", headers={"If-None-Match": response["ETag"]})

    assert (response["Content-Type"], b"{" in response.content) == (
        'text/css; charset="utf-8"',
        True,
    )
    assert (again.status_code, again.has_header("Content-Type")) == (304, False)


def test_every_rest_error_has_a_code_and_a_message(api, owner):
    client = api(owner)
    answers = {
        (400, "invalid_request"): client.get("/api/projects?q=%00"),
        (401, "unauthorized"): api().get("/api/projects"),
        (404, "not_found"): client.post("/api/no/such/route"),
        (405, "method_not_allowed"): client.put("/api/projects"),
        (413, "request_too_large"): client.post("/api/projects", {"name": "x" * 2**21}),
        (415, "unsupported_media_type"): client.post("/api/projects", {}, format="multipart"),
    }

    for (status, code), response in answers.items():
        assert (response.status_code, response.json()["error"]) == (status, code)
        assert response.json()["message"]


def test_a_crash_under_the_api_is_json_and_hides_its_cause(api, owner, monkeypatch):
    monkeypatch.setattr("projects.actions.create_project", lambda *args, **kwargs: 1 / 0)
    client = api(owner)
    client.raise_request_exception = False

    response = client.post("/api/projects", {"name": "A"})

    assert (response.status_code, response.json()["error"]) == (500, "server_error")
    assert "division" not in response.text


def test_a_session_reads_the_api_but_writes_only_with_a_csrf_token(owner):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)

    assert client.get("/api/projects").status_code == 200
    assert client.post("/api/projects", {}, "application/json").json()["error"] == "forbidden"
    assert "could not be verified" in client.post(reverse("projects:new")).text


def test_a_form_with_a_nul_never_reaches_its_view(client, db):
    response = client.post(reverse("account_login"), {"login": "a\0", "password": "b"})

    assert response.status_code == 400
    assert "NUL" in response.text


@pytest.mark.parametrize(
    ("referer", "back"),
    [("http://testserver/accounts/tokens/", "/accounts/tokens/"), ("https://example.com/x", "/")],
)
def test_a_refusal_returns_to_our_own_page_with_its_message(client, project, owner, referer, back):
    client.force_login(owner)
    url = reverse("projects:push", args=[project.pk])

    page = client.post(url, headers={"Referer": referer}, follow=True)

    assert page.request["PATH_INFO"] == back
    assert "Only a cloned project" in page.text


def test_a_refusal_reaches_htmx_as_a_toast(client, project, owner):
    client.force_login(owner)

    response = client.post(reverse("projects:push", args=[project.pk]), headers=HTMX)

    assert (response.status_code, response["HX-Retarget"]) == (409, "#toasts")
    assert "Only a cloned project" in response.text


def test_htmx_reloads_the_page_once_signed_out(client, db):
    assert client.get("/", headers=HTMX)["HX-Refresh"] == "true"


def test_pages_allow_no_inline_script_and_no_other_host(client, db):
    policy = client.get(reverse("account_login"))["Content-Security-Policy"].split("; ")

    assert "default-src 'self'" in policy
    assert [rule for rule in policy if "unsafe" in rule] == ["style-src-attr 'unsafe-inline'"]
