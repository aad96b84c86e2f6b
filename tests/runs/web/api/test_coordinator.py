import pytest

from runs.models import Run
from tests.support.coordination import part, writes
from tests.support.runs import work


@pytest.fixture
def assembled(coordinate, team):
    team.parts = [part("a"), part("b", "a")]
    team.does = {"Do a.": writes(a="<script>"), "Do b.": writes(b="b\n")}
    return work(coordinate())


def test_an_outcome_is_revised_and_confirmed(api, team, project, contributor):
    client = api(contributor)
    started = client.post(f"/api/projects/{project.pk}/orchestrations", {"goal": "Build it"})
    url, run = f"/api/runs/{started.json()['runId']}/outcome-spec", Run.objects.get()
    assert client.get(url).json()["status"] == "drafting"
    assert client.post(f"{url}/confirm").status_code == 409

    work(run)
    assert client.post(f"{url}/revise", {"feedback": "Less."}).json()["status"] == "drafting"
    work(run)
    spec = client.get(url).json()
    assert (spec["status"], spec["desiredOutcome"]) == ("awaiting_confirmation", "It works.")

    assert client.post(f"{url}/confirm").json()["confirmedBy"] == "contributor"


def test_the_plan_its_children_and_their_revisions_are_readable(api, assembled, viewer):
    client, url = api(viewer), f"/api/runs/{assembled.pk}"

    plan = client.get(f"{url}/work-plan").json()
    assert (plan["status"], plan["treeHash"]) == ("complete", assembled.tree_hash)
    assert plan["dependencies"] == [{"subtaskId": "b", "dependsOnSubtaskId": "a"}]
    first, second = (child["childRunId"] for child in client.get(f"{url}/children").json())
    assert client.get(f"/api/runs/{first}").json()["parent_run_id"] == str(assembled.pk)
    assert client.get(f"/api/projects/{assembled.project_id}/runs").json()["total_count"] == 1

    revisions = f"{url}/output-revisions"
    assert [each["revision_id"] for each in client.get(revisions).json()] == [first, second]
    assert [file["path"] for file in client.get(f"{revisions}/{second}").json()["files"]] == [
        "b.txt"
    ]
    download = client.get(f"{revisions}/{first}/files/a.txt")
    assert (download.content, download["Content-Type"]) == (b"<script>", "application/octet-stream")
    assert "+b\n" in client.get(f"{revisions}/{first}/compare/{second}").json()["diff"]


def test_only_contributors_steer_and_only_members_read(api, assembled, viewer, outsider, owner):
    url, note = f"/api/runs/{assembled.pk}", {"kind": "send", "instruction": "Hello."}
    orchestrations = f"/api/projects/{assembled.project_id}/orchestrations"
    for user, refused in ((viewer, 403), (outsider, 404)):
        assert api(user).post(f"{url}/steer", note).status_code == refused
        assert api(user).post(f"{url}/outcome-spec/confirm").status_code == refused
        assert api(user).post(orchestrations, {"goal": "x"}).status_code == refused
    for path in ("work-plan", "children", "output-revisions", "outcome-spec"):
        assert api(outsider).get(f"{url}/{path}").status_code == 404

    assert api(owner).post(f"{url}/steer", {**note, "kind": "shout"}).status_code == 400
    assert api(owner).post(f"{url}/steer", note).status_code == 200
