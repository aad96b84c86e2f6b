"""A member's history has the runs in which they worked, whether or not they learned anything."""

import pytest

from memory.mirror.exporting import render
from memory.models import RunLog
from memory.scribe.filing import catch_up
from runs.actions import fork_run
from runs.actions.reverting import revert_run
from tests.support.coordination import part, writes
from tests.support.memory import decide, remember
from tests.support.runs import review, work

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def divided(coordinate, team):
    team.parts = [part("a", agent="Vega"), part("b", agent="Altair")]
    team.does = {"Do a.": writes(a="A"), "Do b.": writes(b="B")}
    return work(coordinate("Build <it>"))


def test_the_team_page_and_rest_list_each_run_once(divided, project, owner, viewer, api, client):
    review(owner, divided, "declined")
    work(fork_run(owner, divided.steps.last()))
    client.force_login(viewer)

    def history(name):
        return api(viewer).get(f"/api/projects/{project.pk}/team/members/{name}/history").json()

    assert [(run["run_id"], run["status"]) for run in history("Altair")["runs"]] == [
        (str(divided.pk), "declined")
    ]
    assert "Worked on “Build <it>” (Declined)" in history("Altair")["content"]
    assert history("Rigel")["runs"] == []
    page = client.get(project.members.get(name="Altair").get_absolute_url()).text
    assert f'<a href="{divided.get_absolute_url()}">Build &lt;it&gt;</a>' in page


def test_the_log_and_the_mirror_have_those_who_did_a_part(divided, project, owner):
    decide(owner, project)
    review(owner, divided)
    catch_up(project)
    remember(owner, project, "Use UTC.", "Altair")

    files = render(project)

    assert {"Vega", "Altair"} <= set(RunLog.objects.get().agents)
    assert str(divided.pk) in files[".squad/agents/vega/history.md"]
    history = files[".squad/agents/altair/history.md"]
    assert history.index("Build <it>") < history.index("Use UTC.")
    assert ".squad/agents/rigel/history.md" not in files


def test_a_revert_is_noted_and_archives_the_updates_that_nobody_approved(divided, project, owner):
    def note(type, **more):
        memory = remember(owner, project, "It is built.", type=type, **more)
        memory.run_id = divided.children.first().pk
        memory.save()
        return memory

    notes = [note("update"), note("update", approved=True), note("learning")]
    revert = review(owner, work(revert_run(owner, review(owner, divided))))

    outcome = RunLog.objects.get(run_id=divided.pk).outcome
    assert outcome.endswith(f"It was reverted as {revert.landed_commit[:8]}.")
    assert RunLog.objects.get(run_id=revert.pk).title == 'Revert "Build <it>"'
    assert [type(each).objects.get(pk=each.pk).is_archived for each in notes] == [
        True,
        False,
        False,
    ]
