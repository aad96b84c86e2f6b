from itertools import pairwise

import pytest
import yaml

from projects.refusals import Refusal
from runs.actions import answer_question, fork_run, retry_run, steer_run
from runs.engine.pin import pinned_workflow
from runs.workspace.workspace import Workspace
from tests.support.coordination import part, writes
from tests.support.model_server import call, fail, say
from tests.support.runs import configure, path_of, review, work, write
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs


def step_of(run, node_id):
    return run.steps.filter(node_id=node_id).last()


def own_path(run):
    return [step.node_id for step in run.steps.own()]


def chain(*nodes, edges=()):
    """A workflow that goes through these nodes in order."""
    nodes = [*nodes, {"id": "done", "type": "terminal"}]
    onward = [
        {"from": node["id"], "to": following["id"]}
        | ({"when": "approved"} if node["type"] == "peer_review" else {})
        for node, following in pairwise(nodes)
    ]
    document = {"id": "chain", "name": "Chain", "start": nodes[0]["id"], "nodes": nodes}
    return Entry.from_text(yaml.safe_dump(document | {"edges": [*onward, *edges]}), "chain.yaml")


DRAFT = {"id": "draft", "type": "prompt", "prompt": "Draft it."}
POLISH = {"id": "polish", "type": "prompt", "prompt": "Polish it."}
PEER = {"id": "peer", "type": "peer_review"}
BACK = {"from": "peer", "to": "polish", "when": "request-changes"}


@pytest.fixture
def source(start, model):
    """Two turns that wrote a file each, then a peer's approval. It waits for review."""
    model.script(write("draft.txt", "Draft\n"), say("Drafted in haste."))
    model.script(write("polish.txt", "First\n"), say("Polished to a shine."))
    run = work(start(chain(DRAFT, POLISH, PEER, edges=[BACK])))
    assert run.status == "awaiting_review"
    model.requests.clear()
    return run


@pytest.mark.postgresql
def test_a_fork_takes_one_step_again_and_pays_for_nothing_before_it(source, model, owner, checkout):
    model.script(call("list_files"), write("other.txt", "Second\n"))
    spent = source.usage()

    fork = work(
        fork_run(owner, step_of(source, "polish"), prompt="Be bold.", model="compatible:other")
    )

    told, listed = model.requests[0].text, model.requests[1].last
    assert ("Be bold." in told, "Drafted in haste." in told) == (True, True)
    assert not any(words in told for words in ("Polish it.", "to a shine"))
    assert ("draft.txt" in listed, "polish.txt" in listed) == (True, False)
    assert {request.body["model"] for request in model.requests} == {"other"}
    assert (fork.usage().calls, source.usage()) == (len(model.requests), spent)
    assert own_path(fork) == own_path(source)[1:]
    assert pinned_workflow(source).node("polish").prompt == "Polish it."

    assert review(owner, fork).status == "merged"
    assert checkout.git("ls-files").split() == ["README.md", "draft.txt", "other.txt"]


@pytest.mark.slow
def test_a_fork_from_the_end_of_a_merged_and_collected_run_owes_every_gate(source, owner, checkout):
    merged = review(owner, source)
    checkout.git("reflog", "expire", "--expire=now", "--all")
    checkout.git("gc", "--quiet", "--prune=now")
    assert not Workspace(merged.project, str(merged.pk)).worktree.path.exists()
    assert not checkout.git("branch", "--list", merged.worktree_branch)

    fork = work(fork_run(owner, merged.steps.last()))

    assert (fork.status, fork.tree_hash) == ("awaiting_review", merged.tree_hash)
    assert own_path(fork) == ["peer", "landing:rai", "landing:checks", "landing:review"]
    assert {proof.kind for proof in fork.proofs.all()} == {"peer_review", "rai", "checks"}
    assert work(fork_run(owner, step_of(merged, "polish"))).status == "awaiting_review"


@pytest.mark.slow
def test_a_forks_checks_are_todays_and_can_send_it_back(source, model, owner, checkout):
    configure(checkout, checks={"default": ["test ! -e polish.txt || test -e mended.txt"]})
    model.script(write("mended.txt", "Mended\n"))

    fork = work(fork_run(owner, step_of(source, "landing:checks")))

    assert path_of(fork)[2:4] == ["landing:checks:request-changes", "polish"]
    assert fork.status == "awaiting_review"


@pytest.mark.slow
def test_a_fork_of_the_fixer_goes_back_to_the_gates_that_called_it(start, model, owner, checkout):
    configure(checkout, checks={"default": ["test -e mended.txt"]})
    model.script(write("a.txt", "A\n"), say("Done."), write("mended.txt", "1\n"))
    run = work(start())
    model.script(write("mended.txt", "2\n"))

    fork = work(fork_run(owner, step_of(run, "landing:fix")))

    assert own_path(fork) == own_path(run)[1:]
    assert (fork.status, fork.tree_hash != run.tree_hash) == ("awaiting_review", True)


@pytest.mark.slow
def test_a_fork_whose_files_git_has_lost_is_refused(source, owner, checkout):
    merged = review(owner, source)
    for ref in checkout.git("for-each-ref", "--format=%(refname)", "refs/agentweaver").split():
        checkout.git("update-ref", "-d", ref)
    checkout.git("reflog", "expire", "--expire=now", "--all")
    checkout.git("gc", "--quiet", "--prune=now")
    with pytest.raises(Refusal, match="are gone"):
        fork_run(owner, step_of(merged, "polish"))


@pytest.mark.slow
def test_a_fork_of_rework_is_told_the_findings_answers_and_steering(start, model, owner):
    model.script(call("ask_question", question="Which language?"), write("a.txt", "Hei\n"))
    run = work(start())
    steer_run(owner, run, "send", "Keep it short.")
    answer_question(owner, run, run.pending_request().pk, "Finnish")
    run = review(owner, work(run), "request-changes", feedback="Louder, please.")
    steer_run(owner, run, "send", "Said too late.")
    model.requests.clear()

    work(fork_run(owner, run.steps.filter(kind="agent").last(), task="Add a welcome"))

    told = model.requests[0].text
    assert all(words in told for words in ("a welcome", "Finnish", "Keep it short", "Louder"))
    assert not any(words in told for words in ("Add a greeting", "Said too late"))


@pytest.mark.slow
def test_a_fork_has_the_context_of_its_step_and_not_of_later_ones(start, model, owner):
    def gives(node):
        return node | {"outputs": [{"key": "tone"}]}

    for tone in ("dry", "warm"):
        model.script(call("submit_result", report="Set.", outputs={"tone": tone}))
    run = work(start(chain(gives(DRAFT), gives(POLISH))))
    assert run.context["tone"] == "warm"

    assert fork_run(owner, step_of(run, "polish")).context["tone"] == "dry"


@pytest.mark.slow
def test_a_failed_fork_is_retried_from_its_step_and_can_itself_be_forked(source, model, owner):
    model.script(fail(400))
    failed = work(fork_run(owner, step_of(source, "polish"), prompt="Be bold."))

    retried = work(retry_run(owner, failed))
    again = work(fork_run(owner, step_of(failed, "polish")))

    for run in (retried, again):
        assert (own_path(run)[0], run.status) == ("polish", "awaiting_review")
        assert pinned_workflow(run).node("polish").prompt == "Be bold."
        assert step_of(run, "draft").original == step_of(source, "draft")
    with pytest.raises(Refusal, match="carried over"):
        fork_run(owner, step_of(again, "draft"))


@pytest.mark.slow
def test_a_fork_does_not_draw_on_its_sources_budget(source, owner, checkout):
    configure(checkout, budget={"tokens_per_run": source.usage().tokens})
    assert work(fork_run(owner, step_of(source, "peer"))).status == "awaiting_review"


@pytest.mark.slow
def test_a_plan_is_carried_out_again_without_being_planned_again(coordinate, team, model, owner):
    team.parts, team.does = [part("a"), part("b")], {"Do a.": writes(a="First")}
    run = work(coordinate(mode="define_outcome", autopilot=True))
    team.does = {"Do b.": writes(b="Second")}
    model.requests.clear()

    fork = work(fork_run(owner, run.steps.get(kind="agent"), prompt="Be bold."))

    assert (fork.status, fork.children.count()) == ("awaiting_review", 2)
    assert fork.coordination.spec == run.coordination.spec != {}
    assert not any("submit_plan" in r.tools for r in model.requests)
    assert "Be bold." in model.requests[0].text
    assert fork.tree_hash != run.tree_hash
    with pytest.raises(Refusal, match="child"):
        fork_run(owner, run.children.first().steps.first())


@pytest.mark.slow
def test_feedback_on_a_fork_amends_the_parts_that_were_carried_over(
    coordinate, team, owner, client, api
):
    team.parts = [part("a"), part("b")]
    team.does = {"Louder": writes(a="LOUD"), "Do a.": writes(a="First")}
    run = work(coordinate())
    fork = work(fork_run(owner, run.steps.last()))
    client.force_login(owner)
    assert "Not started" not in client.get(fork.get_absolute_url()).text
    assert api(owner).get(f"/api/runs/{fork.pk}").json()["assembly"]["included_child_run_ids"] == []
    louder = [{"subtask_id": key, "instruction": "Louder"} for key in "ab"]
    team.routing = {"decision": "steer", "steer": louder}

    fork = review(owner, fork, "request-changes", feedback="More.")

    assert (fork.status, fork.children.count()) == ("awaiting_review", 2)
    assert fork.tree_hash != run.tree_hash


@pytest.mark.slow
def test_a_fork_from_the_outcome_is_confirmed_afresh(coordinate, owner):
    run = work(coordinate(mode="define_outcome"))
    fork = work(fork_run(owner, run.steps.get(), task="Build another"))
    assert (fork.status_reason, own_path(fork)) == ("awaiting_confirmation", own_path(run))


@pytest.mark.slow
def test_a_fork_from_a_join_runs_the_fan_again(start, owner):
    fan, join = {"id": "fan", "type": "fan_out"}, {"id": "join", "type": "fan_in"}
    document = yaml.safe_load(chain(DRAFT, fan, POLISH, join).text)
    document["nodes"].append({"id": "other", "type": "prompt", "prompt": "Look."})
    document["edges"] += [{"from": "fan", "to": "other"}, {"from": "other", "to": "join"}]
    run = work(start(Entry.from_text(yaml.safe_dump(document), "chain.yaml")))

    fork = work(fork_run(owner, step_of(run, "join")))

    assert (own_path(fork)[:2], fork.children.count()) == (["fan", "join"], 2)
    assert fork.status_reason == "no_changes"


@pytest.mark.slow
def test_a_fork_opens_a_pull_request_of_its_own(connected, start, model, github, owner):
    model.script(write("hello.txt", "Hello\n"))
    opened = review(owner, work(start()))

    fork = review(owner, work(fork_run(owner, opened.steps.last())))

    heads = [pull["head"]["ref"] for pull in github.pulls]
    assert heads == [opened.worktree_branch, fork.worktree_branch]


@pytest.mark.postgresql
def test_rest_forks_for_contributors_and_compares_for_members(
    source, model, api, contributor, viewer, outsider, check_responses
):
    step = step_of(source, "polish")

    def post(user=contributor, **body):
        return api(user).post(f"/api/runs/{source.pk}/fork", {"step_id": step.pk, **body})

    assert [post(user).status_code for user in (viewer, outsider)] == [403, 404]
    assert post(step_id=step.pk + 1000).status_code == 404
    assert post(model="nonsense").json()["error"] == "invalid_model"
    assert post(prompt="x" * 32_001).json()["error"] == "prompt_too_long"
    gate = step_of(source, "peer").pk
    assert post(step_id=gate, prompt="Approve.").json()["error"] == "step_takes_no_prompt"
    assert source.project.runs.count() == 1

    created = post(prompt="Be bold.\r\nVery: {bold} # indeed")
    assert created.status_code == 201
    assert created.json()["forked_from"] == {"run_id": str(source.pk), "step_id": step.pk}
    model.script(write("other.txt", "Second\n"))
    fork = work(step.forks.get())

    url = f"/api/runs/{source.pk}/compare/{fork.pk}"
    assert api(outsider).get(url).status_code == 404
    first, second = api(viewer).get(url).json()["runs"]
    assert (first["prompt"], second["prompt"]) == ("Polish it.", "Be bold.\nVery: {bold} # indeed")
    assert ("+First" in first["diff"], "+Second" in second["diff"]) == (True, True)
    assert first["usage"]["calls"] - first["usage_since_fork"]["calls"] == 2
    assert second["usage"] == second["usage_since_fork"]


@pytest.mark.slow
def test_the_pages_offer_a_fork_to_contributors_and_a_comparison_to_members(
    source, client, contributor, viewer, outsider, model
):
    log = f"{source.get_absolute_url()}steps/{step_of(source, 'polish').pk}/"
    url = f"{log}fork/"
    client.force_login(viewer)
    assert url not in client.get(log).text
    assert client.post(url, {"task": "Again"}).status_code == 403

    client.force_login(contributor)
    assert url in client.get(log).text
    assert "Polish it." in client.get(url).text
    refused = client.post(url, {"task": "Again", "prompt": "Kept words", "model": "nonsense"})
    assert "Kept words" in refused.text
    page = client.post(url, {"task": "<b>Again</b>", "prompt": "Be bold."}, follow=True)
    assert "Carried over" in page.text
    compare = f"{source.get_absolute_url()}compare/{page.context['run'].pk}/"
    assert compare in page.text

    client.force_login(viewer)
    assert compare in client.get(source.get_absolute_url()).text
    assert "&lt;b&gt;Again" in client.get(compare).text
    client.force_login(outsider)
    assert [client.get(each).status_code for each in (url, compare)] == [404, 404]


@pytest.mark.parametrize("gate", ["peer", "landing:review"])
def test_a_fork_from_a_gate_takes_no_task_that_nobody_would_do(source, owner, client, gate):
    step = step_of(source, gate)

    with pytest.raises(Refusal, match='Fork from "polish"') as refused:
        fork_run(owner, step, task="Write a poem instead")

    assert (refused.value.code, refused.value.status) == ("step_takes_no_task", 422)
    assert fork_run(owner, step, task=f"{source.task}\r\n").task == source.task
    client.force_login(owner)
    page = client.get(f"/runs/{source.pk}/steps/{step.pk}/fork/").text
    assert 'name="task"' not in page
    assert f"/steps/{step_of(source, 'polish').pk}/fork/" in page


def test_a_fork_from_a_gate_takes_a_task_for_the_agent_after_it(start, model, owner):
    model.script(write("draft.txt", "Draft\n"), say("Drafted."))
    run = work(start(chain(DRAFT, PEER, POLISH, edges=[BACK | {"to": "draft"}])))
    model.requests.clear()

    work(fork_run(owner, step_of(run, "peer"), task="Write a poem instead"))

    assert any("write_file" in each.tools and "a poem" in each.text for each in model.requests)
