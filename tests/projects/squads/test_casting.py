import pytest
from django.urls import reverse

from projects.jobs.worker import carry_out
from tests.support.model_server import call, fail, say

PROPOSALS = "casting/proposals"


@pytest.fixture
def propose(rest):
    def post(**body):
        made = rest("post", PROPOSALS, body).data
        return f"{PROPOSALS}/{made['proposal_id']}", made

    return post


def suggestion(*roles):
    listed = [{"id": role} if isinstance(role, str) else role for role in roles]
    return call("submit", rationale="They cover the work.", roles=listed)


@pytest.mark.postgresql
def test_a_scenario_is_proposed_amended_and_confirmed_once(rest, propose, lineup):
    before = lineup()
    path, made = propose(mode="scenario", template_id="content-authoring", universe="austen")
    assert [m["proposed_name"] for m in made["members"]] == ["Elinor", "Darcy", "Emma"]
    writer = {**made["members"][0], "proposed_name": "Jo", "charter_markdown": "Be brief."}
    rest("patch", path, {"members": [writer, {"role": "editor"}]})
    assert lineup() == before

    stale = rest("post", f"{path}/confirm", {"intent": "replace", "revision": made["revision"]})
    assert stale.data["error"] == "proposal_changed"
    assert rest("post", f"{path}/confirm", {"intent": "replace"}).data["universe"] == "austen"
    assert lineup() == [("Jo", "writer"), ("Elinor", "editor")]
    assert rest("get", "team/members/Jo/charter").data["content"] == "Be brief."
    assert rest("post", f"{path}/confirm", {"intent": "add"}).data["error"] == "proposal_closed"


def test_adding_keeps_everyone_and_a_charter_edited_meanwhile(rest, propose, lineup):
    before = lineup()
    path, _ = propose(mode="manual", role_ids=["editor", "qa-engineer"])
    rest("patch", path, {"universe": "verne"})
    rest("put", "team/members/Altair/charter", {"content": "Test twice."})
    rest("post", f"{path}/confirm", {"intent": "add"})
    assert lineup() == [*before, ("Nemo", "editor")]
    assert rest("get", "team/members/Altair/charter").data["content"] == "Test twice."


def test_a_name_given_away_meanwhile_does_not_recast_its_holder(rest, propose, lineup):
    path, _ = propose(mode="manual", role_ids=["editor"])
    rest("post", "team/members", {"role_id": "writer"})
    assert rest("post", f"{path}/confirm", {"intent": "add"}).data["error"] == "name_taken"
    assert lineup()[-1] == ("Sirius", "writer")
    rest("patch", path, {"members": [{"role": "editor"}]})
    rest("post", f"{path}/confirm", {"intent": "add"})
    assert lineup()[-1] == ("Capella", "editor")


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ({"mode": "magic"}, "invalid_mode"),
        ({"mode": "scenario", "template_id": "heist"}, "unknown_scenario"),
        ({"mode": "manual"}, "invalid_roster"),
        ({"mode": "manual", "role_ids": ["editor"], "universe": "x"}, "unknown_universe"),
        ({"mode": "free_text", "goal": " "}, "goal_required"),
        ({"mode": "free_text", "goal": "x" * 4001}, "goal_too_long"),
        ({"mode": "analysis", "team_size": 13}, "invalid_team_size"),
        ({"mode": "analysis"}, "no_model"),
        ({"mode": "import"}, "roster_missing"),
    ],
)
def test_a_faulty_request_is_refused_by_name(rest, body, error):
    assert rest("post", PROPOSALS, body).data["error"] == error


def test_a_goal_goes_to_the_model_whose_answer_is_checked(rest, propose, model):
    poet = {"id": "poet", "title": "Poet", "charter": "Scan each line.", "tier": "deep"}
    model.script(suggestion("bard"), suggestion(poet, "editor"))
    path, job = propose(mode="free_text", goal="Publish sonnets", team_size=2)
    assert rest("get", path).data["error"] == "casting_not_complete"
    carry_out(job["job_id"])

    assert '<data source="goal">\nPublish sonnets' in model.requests[0].text
    assert "no role 'bard'" in model.requests[1].last
    assert "exactly 2 roles" in model.requests[1].last
    members = rest("get", path).data["members"]
    assert [member["role"]["id"] for member in members] == ["poet", "editor"]
    assert members[0]["charter_markdown"] == "Scan each line."


def test_analysis_shows_committed_files_and_history_only(rest, propose, model, checkout):
    checkout.commit({"infra/main.tf": "", "go.mod": "module beacon"}, "Provision the cluster")
    checkout.write({"README.md": "uncommitted thoughts", ".env": "TOKEN=1"})
    model.script(suggestion("devops-engineer"))
    path, job = propose(mode="analysis")
    carry_out(job["job_id"])

    prompt = model.requests[0].text
    for evidence in ("infra/main.tf", "module beacon", "Provision the cluster", "# Notes"):
        assert evidence in prompt
    assert "uncommitted" not in prompt
    assert ".env" not in prompt
    assert rest("get", path).data["members"][0]["role"]["id"] == "devops-engineer"


@pytest.mark.parametrize("reply", [say("A writer, I think."), fail(401, "Bad key")])
def test_nothing_is_guessed_when_the_model_fails(rest, propose, model, reply):
    model.respond_with(reply)
    _, job = propose(mode="free_text", goal="Publish sonnets")
    carry_out(job["job_id"])
    assert rest("get", f"casting/jobs/{job['job_id']}").data["status"] == "failed"
    assert rest("get", PROPOSALS).data == []


def test_a_goal_can_be_edited_and_sent_again(client, owner, project, model):
    client.force_login(owner)
    form = reverse("squads:cast", args=[project.pk])
    page = client.post(form, {"mode": "free_text", "goal": "Map the stars."}).url
    again = f"{form}?edit={owner.jobs.get().pk}"

    assert again in client.get(page).text
    shown = client.get(again).context["form"]
    assert (shown["mode"].value(), shown["goal"].value()) == ("free_text", "Map the stars.")
