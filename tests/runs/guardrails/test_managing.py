import pytest
from django.urls import reverse

from runs.guardrails.actions import add_guardrail
from runs.guardrails.models import Guardrail

pytestmark = pytest.mark.whole_runs

RULE = {"action": "block", "stages": ["output"], "patterns": ["blue heron"]}
TYPED = RULE | {"slug": "Codename", "patterns": "blue heron\r\n\r\nACME-\\d+\r\n", "tags": "Quiet"}


@pytest.fixture
def url(project):
    return f"/api/projects/{project.pk}/guardrails"


@pytest.mark.postgresql
def test_an_owner_manages_guardrails_over_rest(api, owner, url):
    rest = api(owner)
    assert rest.post(url, {"id": "codename", **RULE}).status_code == 201
    assert rest.patch(f"{url}/codename", {"tags": ["Quiet"]}).json()["tags"] == ["quiet"]
    assert rest.patch(f"{url}/codename", {"id": "other"}).status_code == 400

    listed = {each["id"]: each["is_built_in"] for each in rest.get(url).json()["guardrails"]}
    assert (listed["codename"], listed["pii"]) == (False, True)
    assert [rest.delete(f"{url}/{name}").status_code for name in ("codename", "pii")] == [204, 404]


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"id": "pii"}, "has that id"),
        ({"id": "two words"}, "letters, digits"),
        ({"stages": []}, "one or more"),
        ({"patterns": []}, "at least one"),
        ({"patterns": ["a", "(?<=b)c"]}, "Pattern 2"),
        ({"patterns": ["a*"]}, "empty text"),
        ({"patterns": ["a" * 501]}, "longer than 500"),
        ({"patterns": [".{1000}"]}, "too complex"),
        ({"exceptions": ["a"] * 21}, "20 at most"),
    ],
)
def test_a_guardrail_that_cannot_work_is_refused(api, owner, url, fields, says):
    response = api(owner).post(url, {"id": "codename", **RULE, **fields})
    assert says in response.json()["message"]
    assert not Guardrail.objects.exists()


def test_the_page_adds_edits_and_removes(client, owner, project):
    client.force_login(owner)
    new = reverse("guardrails:new", args=[project.pk])
    assert "not an RE2 pattern" in client.post(new, TYPED | {"patterns": "("}).text

    assert "Tags: quiet" in client.post(new, TYPED, follow=True).text
    client.post(reverse("guardrails:edit", args=[project.pk, "codename"]), TYPED | {"always_on": 1})
    stored = Guardrail.objects.get()
    assert (stored.patterns, stored.always_on) == (["blue heron", r"ACME-\d+"], True)

    client.post(reverse("guardrails:remove", args=[project.pk, "codename"]))
    assert not Guardrail.objects.exists()


def test_the_admin_goes_through_the_same_checks(client, owner, project):
    owner.is_staff = True
    owner.save()
    client.force_login(owner)
    add, typed = reverse("admin:guardrails_guardrail_add"), TYPED | {"project": project.pk}
    assert "has that id" in client.post(add, typed | {"slug": "pii"}).text

    client.post(add, typed)
    change = reverse("admin:guardrails_guardrail_change", args=[Guardrail.objects.get().pk])
    client.post(change, typed | {"action": "redact"})

    assert list(Guardrail.objects.values_list("slug", "action")) == [("codename", "redact")]


@pytest.mark.parametrize(
    ("who", "status"), [("contributor", 403), ("viewer", 403), ("outsider", 404)]
)
def test_only_owners_change_guardrails_or_read_their_patterns(
    request, client, api, owner, project, url, who, status
):
    user = request.getfixturevalue(who)
    add_guardrail(owner, project, slug="codename", **RULE)
    client.force_login(user)

    page = client.get(reverse("guardrails:settings", args=[project.pk])).text
    assert ("codename" in page, "heron" in page) == (who != "outsider", False)
    responses = [
        client.post(reverse("guardrails:new", args=[project.pk]), TYPED),
        client.get(reverse("guardrails:edit", args=[project.pk, "codename"])),
        client.post(reverse("guardrails:remove", args=[project.pk, "codename"])),
        api(user).get(url),
        api(user).post(url, {"id": "other", **RULE}),
        api(user).patch(f"{url}/codename", {"always_on": True}),
        api(user).delete(f"{url}/codename"),
    ]
    assert {response.status_code for response in responses} == {status}
