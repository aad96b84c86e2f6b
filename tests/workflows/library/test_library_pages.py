import pytest
from django.urls import reverse

from tests.support.workflows import NOTES, notes


@pytest.fixture
def at(project):
    return lambda name, *args: reverse(f"workflows:{name}", args=[project.pk, *args])


@pytest.fixture
def signed_in(client, owner):
    client.force_login(owner)
    return client


def test_the_page_gives_each_files_state_with_its_reason(signed_in, at, folder):
    daily = "trigger: {type: schedule, interval: daily, time_of_day: 9:00}\ncolour: red\n"
    (folder / "a.yaml").write_text(notes(node="role: editor", root=daily))
    (folder / "b.yaml").write_text(notes("a/b"))

    page = signed_in.post(at("sync"), follow=True).text

    for words in [
        "Found 2 workflows in .agentweaver/workflows, 1 of them invalid.",
        "Warning, line 14",
        "Error, line 2",
        "Daily at 09:00 UTC",
        "Manual only",
        "The squad lacks editor",
    ]:
        assert words in page
    assert 'id="line-2" class="tone-failed"' in signed_in.get(at("detail", "b.yaml")).text


@pytest.mark.parametrize("view", ["detail", "steps", "yaml"])
def test_what_a_file_says_stays_text(signed_in, at, folder, view):
    (folder / "a.yaml").write_text(notes(node="label: <b>Bold</b>").replace("Write the", "<b>"))

    page = signed_in.get(at(view, "notes")).text

    assert "&lt;b&gt;Bold" in page
    assert "<b>" not in page


def test_of_two_files_with_one_id_the_chosen_one_is_deleted(signed_in, at, folder):
    for name in ("a.yaml", "b.yaml"):
        (folder / name).write_text(NOTES)

    signed_in.post(at("delete", "b.yaml"))

    assert [path.name for path in folder.iterdir()] == ["a.yaml"]


def test_a_default_that_has_gone_is_named_and_can_be_cleared(signed_in, at, project):
    project.default_workflow_id = "gone"
    project.save()

    assert "is missing or invalid" in signed_in.get(at("list")).text
    assert "is missing or invalid" not in signed_in.post(at("set_default"), follow=True).text


def test_a_refused_duplicate_keeps_what_was_typed(signed_in, at):
    page = signed_in.post(at("duplicate", "bug-fix"), {"id": "default", "name": "Mine"}).text

    assert "already has a workflow" in page
    assert 'value="Mine"' in page


def test_a_viewer_reads_and_an_outsider_finds_nothing(client, at, folder, viewer, outsider):
    (folder / "notes.yaml").write_text(NOTES)
    writes = [at(name, "notes") for name in ("duplicate", "delete", "run")] + [at("set_default")]

    client.force_login(viewer)
    assert at("run", "notes") not in client.get(at("detail", "notes")).text
    assert {client.post(url).status_code for url in writes} == {403}
    client.force_login(outsider)
    assert {client.post(url).status_code for url in [*writes, at("sync")]} == {404}
    assert {client.get(url).status_code for url in [at("list"), at("yaml", "notes")]} == {404}
