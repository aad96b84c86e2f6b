import pytest
from django.contrib.auth.models import Permission
from django.urls import reverse

from projects.llm.providers import probe
from projects.llm.providers.models import Credential, DefaultModel, ModelCall
from projects.llm.providers.selection import choose_model, has_model
from tests.support.model_server import call, fail, hang, say

PAGE = "/models/"
CHECK = "/models/check/"
KEY = "sk-typed-0123456789"


@pytest.fixture
def admin(client, site_admin):
    client.force_login(site_admin)
    return client


def save(admin, provider="anthropic", **data):
    return admin.post(reverse("providers:save", args=[provider]), data, follow=True).text


@pytest.mark.parametrize("person", ["owner", "contributor", "viewer", "outsider"])
def test_only_site_admins_get_in(client, request, project, model, person):
    client.force_login(request.getfixturevalue(person))
    paths = [PAGE, CHECK, f"{PAGE}providers/openai/", f"{PAGE}providers/openai/remove/"]

    answers = [client.get(PAGE), *(client.post(path, {"key": KEY}) for path in paths)]

    assert {answer.status_code for answer in answers} == {403}
    assert model.requests == []


def test_a_default_without_its_key_says_what_is_missing(admin, unconfigured):
    assert "No model yet" in admin.get(PAGE).text

    assert "It needs a key" in admin.post(PAGE, {"name": "Anthropic:x"}, follow=True).text
    save(admin, key=f" {KEY} ")

    assert (choose_model().name, choose_model().key) == ("anthropic:x", KEY)


def test_the_default_can_be_changed_and_cleared_but_not_mangled(admin, unconfigured):
    admin.post(PAGE, {"name": "ollama:one"})
    admin.post(PAGE, {"name": "ollama:two"})
    assert "is not a model name" in admin.post(PAGE, {"name": "three"}).text
    assert DefaultModel.objects.get().name == "ollama:two"

    admin.post(PAGE, {"name": ""})
    assert not has_model()


@pytest.mark.postgresql
def test_a_key_is_never_shown_again(admin):
    pages = [save(admin, key=KEY), save(admin, key=KEY, base_url="nonsense")]
    stored = Credential.objects.get()
    pages += [
        admin.get(reverse("admin:providers_credential_changelist")).text,
        admin.get(reverse("admin:providers_credential_change", args=[stored.pk])).text,
    ]

    for page in pages:
        assert "anthropic" in page
        assert KEY not in page
        assert stored.encrypted_key not in page


def test_changing_the_address_needs_the_key_again(admin, model):
    save(admin, key=KEY, base_url=f"{model.url}/one")

    assert "Saved" in save(admin, base_url=f"{model.url}/one/")
    assert "Enter the key again" in save(admin, base_url=f"{model.url}/two")
    assert "Enter the key again" in save(admin, base_url="")
    assert choose_model("anthropic:x").base_url == f"{model.url}/one"

    save(admin, key=KEY, base_url=f"{model.url}/two")
    assert choose_model("anthropic:x").base_url == f"{model.url}/two"


@pytest.mark.parametrize(
    ("provider", "key", "base_url", "words"),
    [
        ("anthropic", "", "", "Anthropic needs a key"),
        ("anthropic", "two words", "", "with no spaces"),
        ("compatible", KEY, "", "Enter the server"),
        ("compatible", "", "127.0.0.1:8080", "A base URL looks like"),
        ("compatible", "", "http://127.0.0.1:port", "A base URL looks like"),
        ("compatible", "", "http://me:pw@127.0.0.1:1", "cannot hold a password"),
        ("compatible", "", "http://127.0.0.1:1/v1/chat/completions", "Leave /chat/completions"),
    ],
)
def test_bad_input_is_explained_and_not_stored(admin, unconfigured, provider, key, base_url, words):
    assert words in save(admin, provider, key=key, base_url=base_url)
    assert not Credential.objects.exists()


def test_a_stored_key_can_be_removed(admin):
    save(admin, key=KEY)

    admin.post(reverse("providers:remove", args=["anthropic"]))

    assert not Credential.objects.exists()


def test_an_unknown_provider_is_not_found(admin):
    assert admin.post(reverse("providers:save", args=["other"])).status_code == 404


def test_the_page_names_the_variables_in_force_but_no_secret_in_them(admin, model, monkeypatch):
    model.use_anthropic()
    monkeypatch.setenv("OLLAMA_BASE_URL", "http://me:in-the-url@127.0.0.1:1")

    page = admin.get(PAGE).text

    assert "<code>AGENTWEAVER_MODEL</code>" in page
    assert "<code>ANTHROPIC_API_KEY</code>" in page
    assert model.environment()["ANTHROPIC_API_KEY"] not in page
    assert "in-the-url" not in page


@pytest.mark.parametrize(
    ("reply", "tone", "words"),
    [
        (call("report_ready"), "done", "called the test tool"),
        (say("I am ready."), "attention", "did not call the test tool"),
        (fail(401, "<b>Bad</b> key"), "failed", "&lt;b&gt;Bad&lt;/b&gt; key"),
    ],
)
def test_the_connection_test_makes_one_call_and_reports_it(admin, model, reply, tone, words):
    model.script(reply)

    finding = admin.post(CHECK).text

    assert f"tone-{tone}" in finding
    assert words in finding
    assert len(model.requests) == 1


def test_the_connection_test_gives_up_on_a_silent_server(admin, model, monkeypatch):
    monkeypatch.setattr(probe, "PATIENCE_SECONDS", 0.1)
    model.script(hang())

    assert "had not finished" in admin.post(CHECK).text


def test_the_connection_test_tries_the_typed_name(admin, model):
    assert "ANTHROPIC_API_KEY" in admin.post(CHECK, {"name": "anthropic:x"}).text
    assert model.requests == []


def test_calls_in_the_admin_are_read_only_and_limited_to_ones_projects(
    client, site_admin, outsider, project
):
    made = ModelCall.objects.create(
        project=project, model="ollama:counted", input_tokens=1, output_tokens=1
    )
    listing = reverse("admin:providers_modelcall_changelist")
    client.force_login(site_admin)
    assert "unpriced" in client.get(listing, {"q": ""}).text
    assert client.get(listing, {"q": "not a run id"}).status_code == 200
    for action in ["change", "delete"]:
        assert client.post(f"{listing}{made.pk}/{action}/").status_code == 403

    outsider.is_staff = True
    outsider.save()
    outsider.user_permissions.set(Permission.objects.filter(content_type__app_label="providers"))
    client.force_login(outsider)
    assert "ollama:counted" not in client.get(listing).text
    credentials = reverse("admin:providers_credential_changelist")
    assert client.get(credentials, follow=True).status_code == 403


@pytest.mark.slow
def test_an_admin_adds_a_model_in_the_browser_and_tests_it(
    sign_in, site_admin, unconfigured, model
):
    model.script(call("report_ready"))
    page = sign_in(site_admin, PAGE)

    page.get_by_label("Model", exact=True).fill("anthropic:claude-sonnet-5-5")
    page.get_by_role("button", name="Save default").click()
    anthropic = page.locator("#anthropic")
    anthropic.get_by_label("API key").fill(KEY)
    anthropic.get_by_label("Base URL").fill(model.url)
    anthropic.get_by_role("button", name="Save").click()
    page.get_by_text("Saved the settings for Anthropic").wait_for()
    page.get_by_role("button", name="Test connection").click()
    page.get_by_text("called the test tool").wait_for()

    assert KEY in str(model.requests[0].headers)
