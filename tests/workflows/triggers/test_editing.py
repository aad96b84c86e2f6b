"""Triggers changed through REST and through the editors of a workflow's row."""

import pytest
from django.urls import reverse

from projects.web.editing import LOADED
from tests.support.workflows import notes
from workflows.editor.actions import open_draft
from workflows.language import Schedule

FILE = ".agentweaver/workflows/notes.yaml"
WEEKLY = """\
trigger:  # Mondays.
  type: schedule
  interval: Weekly
  day_of_week: monday
  time_of_day: 9:00  # Before the stand-up.
"""
INTAKE = """\
triggers:
  - type: event
    event_name: github.pull_request.opened
    if:
      - has_label: { label: ready }
      # The branches that we support.
      - or:
          - base_branch: { branch: main }  # Today's.
          - base_branch: { branch: v1 }
      - not:
          or: [has_label: { label: blocked }, base_branch: { branch: old }]  # Hands off.
"""
DAILY = {"type": "schedule", "interval": "daily", "time_of_day": "17:30"}
LABELED = {
    "type": "event",
    "event_name": "github.issues.labeled",
    "if": [{"hasLabel": {"label": "no"}}, {"not": {"or": [{"hasLabel": {"label": "a: b 🐞"}}]}}],
}


@pytest.fixture
def file(checkout):
    def write(root=""):
        checkout.write({FILE: notes(root=root)})
        return checkout.path / FILE

    return write


@pytest.fixture
def url(project):
    return f"/api/projects/{project.pk}/workflows/notes/trigger"


@pytest.fixture
def page(client, contributor, project):
    client.force_login(contributor)
    return f"/projects/{project.pk}/workflows/notes/"


def shown(response):
    """What a browser would post if nothing were touched."""
    values = {field.name: field.value() or "" for field in response.context["form"]}
    return {**values, LOADED: response.context["whole"].loaded_token, "do": "save"}


def test_put_replaces_by_type_and_delete_removes_one_or_all(api, contributor, file, url):
    path, rest = file(WEEKLY), api(contributor)

    both = rest.put(url, LABELED).json()
    assert (both["trigger"]["interval"], both["triggers"][1]) == ("weekly", LABELED)
    assert "# Mondays." in path.read_text()
    assert rest.put(url, DAILY).json()["triggers"] == [{**DAILY, "timezone": "UTC"}, LABELED]
    assert "# Before the stand-up." in path.read_text()

    assert rest.delete(f"{url}?type=schedule").json()["triggers"] == [LABELED]
    rest.put(url, DAILY)
    assert rest.delete(url).json()["trigger"] is None
    assert rest.get(url).json()["triggers"] == []
    assert path.read_text().startswith(notes())


@pytest.mark.parametrize("root", [WEEKLY, INTAKE])
def test_putting_back_what_was_read_changes_no_byte(api, owner, file, url, root):
    path, rest = file(root), api(owner)
    path.write_bytes(content := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert rest.put(url, rest.get(url).json()["trigger"]).status_code == 200
    assert path.read_bytes() == content


def test_patch_changes_one_line_and_drops_what_a_new_interval_has_no_use_for(api, owner, file, url):
    path, rest = file(WEEKLY), api(owner)
    rest.patch(url, {"day_of_week": "Friday"})
    assert path.read_text() == notes(root=WEEKLY.replace("monday", "friday"))
    monthly = rest.patch(url, {"interval": "monthly", "day_of_month": "last"}).json()
    assert ("day_of_week" in monthly["trigger"], monthly["warnings"]) == (False, [])
    assert rest.patch(url, {"cron": "0 9 * * *"}).json()["trigger"] == {
        "type": "schedule",
        "cron": "0 9 * * *",
        "timezone": "UTC",
    }
    assert rest.patch(url, {"type": "event"}).json()["error"] == "trigger_not_found"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({}, "type"),
        ({"type": "manual"}, "older kind"),
        ({**DAILY, "time_of_day": "25:00"}, "not a time of day"),
        ({**DAILY, "timzone": "Europe/Paris"}, "timezone"),
        ({**DAILY, "if": LABELED["if"]}, "cannot have conditions"),
        ({**LABELED, "event_name": "github.push"}, "cannot test the event"),
        ({**LABELED, "if": [{"commentMatches": {"pattern": "(?=a)"}}]}, "RE2"),
    ],
)
def test_a_bad_trigger_is_refused_with_its_cause(api, owner, file, url, body, said):
    path, response = file(WEEKLY), api(owner).put(url, body)
    assert (response.status_code, response.json()["error"]) == (400, "trigger_invalid")
    assert said in response.json()["message"]
    assert path.read_text() == notes(root=WEEKLY)


def test_who_and_what_may_be_changed(api, owner, viewer, outsider, file, url, client, page):
    file(WEEKLY)
    assert [api(each).get(url).status_code for each in (viewer, outsider)] == [200, 404]
    for method in ("put", "patch", "delete"):
        codes = [getattr(api(each), method)(url, DAILY).status_code for each in (viewer, outsider)]
        assert codes == [403, 404]
    rest = api(owner)
    assert rest.put(url.replace("notes", "bug-fix"), DAILY).json()["error"] == "workflow_built_in"
    assert rest.put(f"{url}?expected_digest=old", DAILY).json()["error"] == "workflow_changed"
    assert [rest.delete(f"{url}?type={each}").status_code for each in ("", "evnt")] == [400, 400]
    for user, status in [(viewer, 403), (outsider, 404)]:
        client.force_login(user)
        assert client.post(f"{page}schedule/", {"do": "remove"}).status_code == status


def test_the_event_editor_shows_groups_as_rows_and_keeps_what_is_nested(client, page, file):
    path, form = file(INTAKE), shown(client.get(f"{page}event/"))
    assert (form["values-1"], form["test-2"]) == ("main\nv1", "kept-2")
    assert client.post(f"{page}event/", form).status_code == 302
    assert path.read_text() == notes(root=INTAKE)

    client.post(f"{page}event/", {**form, "test-0": "", "values-1": "main\r\nv2"})
    expected = INTAKE.replace("      - has_label: { label: ready }\n", "").replace("v1", "v2")
    assert path.read_text() == notes(root=expected)


def test_the_event_editor_offers_only_what_the_event_can_test(client, page, file):
    path = file()
    form = client.post(f"{page}event/", {"event": "push"}).context["form"]
    assert [key for key, _ in form.fields["test-0"].choices] == ["", "ref_equals", "ref_prefix"]
    assert ("action" in form.fields, path.read_text()) == (False, notes())

    wrong = {"event": "push", "test-0": "has_label", "values-0": "bug", "do": "save"}
    assert "cannot test the event" in client.post(f"{page}event/", wrong).text
    review = {"event": "pull_request_review", "test-0": "review_state", "do": "save"}
    assert "is required" in client.post(f"{page}event/", review).text
    client.post(f"{page}event/", {**review, "states-0": ["approved", "commented"]})
    assert "(review state “approved” or review state “commented”)" in client.get(page).text


def test_lacking_several_labels_means_having_none_of_them(client, page, file):
    file()
    row = {"test-0": "is_not_labeled_with", "values-0": "spam\nwontfix"}
    client.post(f"{page}event/", {"event": "issues", "do": "save", **row})
    assert "if not (has label “spam” or has label “wontfix”)" in client.get(page).text
    assert row.items() <= shown(client.get(f"{page}event/")).items()


def test_the_schedule_editor_shows_five_firings_and_never_covers_a_newer_file(client, page, file):
    path = file(INTAKE)
    response = client.get(f"{page}schedule/")
    assert response.text.count("data-slot") == 5
    form = {**shown(response), "timezone": "europe/paris"}
    bad = client.post(f"{page}schedule/", {**form, "time_of_day": "9am"})
    assert "time_of_day" in bad.context["form"].errors

    assert client.post(f"{page}schedule/", form).status_code == 302
    assert "timezone: Europe/Paris" in path.read_text()
    assert "<ins>timezone: Europe/Paris</ins>" in client.post(f"{page}schedule/", form).text
    client.post(f"{page}schedule/", {"do": "remove"})
    assert path.read_text() == notes(root=INTAKE)


@pytest.mark.parametrize(("kind", "default"), [("schedule", "skip"), ("event", "queue")])
def test_overlap_is_set_by_the_form_and_by_rest_and_is_unwritten_at_its_default(
    client, page, file, api, owner, url, kind, default
):
    path = file(root := WEEKLY if kind == "schedule" else INTAKE)
    form, rest = shown(client.get(f"{page}{kind}/")), api(owner)
    assert form["overlap"] == default
    client.post(f"{page}{kind}/", {**form, "overlap": "replace"})
    assert rest.get(url).json()["trigger"]["overlap"] == "replace"
    assert shown(client.get(f"{page}{kind}/"))["overlap"] == "replace"

    assert "skip, replace or queue" in rest.patch(url, {"overlap": "pile"}).json()["message"]
    assert "overlap" not in rest.patch(url, {"overlap": None}).json()["trigger"]
    assert path.read_text() == notes(root=root)


def test_a_draft_keeps_its_overlap_when_its_interval_changes(client, contributor, project, file):
    file(WEEKLY)
    client.force_login(contributor)
    draft = open_draft(contributor, project, workflow_id="notes")
    for field, value in [("overlap", "queue"), ("interval", "cron")]:
        gesture = {"do": "set_field", "part": "schedule", "field": field, "value": value}
        url = reverse("editor:gesture", args=[project.pk, draft.pk])
        client.post(url, {**gesture, "revision": draft.revision})
        draft.refresh_from_db()
    assert draft.loaded.workflow.triggers == (Schedule(cron="0 9 * * 1-5", overlap="queue"),)
