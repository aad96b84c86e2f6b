"""A run's commit message and summary, from its record."""

import pytest
from markdown_it import MarkdownIt

from projects.repository.git import Repository
from runs.actions import follow_up_run, fork_run, review_run
from runs.actions.starting import Given, start_run
from runs.agents.remembering.description import (
    commit_message,
    message_notice,
    proposed_message,
    summary_of,
)
from runs.models import Run
from runs.steps.pull_request.proposal import propose
from tests.runs.test_folders import FAN
from tests.support.coordination import part, writes
from tests.support.model_server import KEY, say
from tests.support.runs import one_step, review, work, write
from workflows.language import Node
from workflows.library.entries import Entry

GREET = "All tests pass.\n\n```commit\nGreet visitors\n\nNobody did.\n```"


@pytest.fixture
def recorded(project):
    """A run whose steps gave these reports. "merge" stands for a landing."""

    def record(*reports, task="Add a greeting\n\nIn English.", **fields):
        fields = {"base_tree": "a", "tree_hash": "b", **fields}
        run = Run.objects.create(project=project, task=task, **fields)
        for visit, report in enumerate(reports):
            step = {"kind": "agent", "output": report, "wrote_files": run.has_changes}
            step = {"kind": "merge", "verdict": "merged"} if report == "merge" else step
            named = {"node_id": step["kind"], "label": "Write up", "agent_name": "Vega"}
            run.steps.create(visit=visit, status="completed", **named, **step)
        return run

    return record


def message_of(run):
    return commit_message(run).removesuffix(f"\n\nAgentweaver-Run: {run.pk}\n")


@pytest.mark.parametrize(
    ("reports", "message"),
    [
        (["Done."], "Add a greeting\n\nIn English."),
        ([GREET, "I fixed the finding."], "Greet visitors\n\nNobody did."),
        ([GREET, "```commit\nFix the findings\n```"], "Greet visitors\n\nNobody did."),
        ([GREET, "```commit\nGreet everyone\n```"], "Greet everyone"),
        ([GREET, "merge", "Done."], "Write up: Add a greeting"),
    ],
)
def test_the_last_message_for_the_unlanded_work_counts(recorded, reports, message):
    assert message_of(recorded(*reports)) == message


def test_a_follow_up_describes_the_files_that_it_took_over(recorded):
    def following(*reports, **fields):
        return message_of(recorded("Done.", task="Louder", follows=recorded(*reports, **fields)))

    assert following(GREET) == "Greet visitors\n\nNobody did.\n\nLouder"
    assert following("Done.") == "Add a greeting\n\nIn English.\n\nLouder"
    assert following(GREET, "merge", landed_tree="b") == "Louder"


def test_divided_work_is_described_by_its_task_and_its_parts(recorded):
    run = recorded(GREET)
    plan = run.plans.create(node_id="agent", joined_output=GREET)
    for ordinal, title in enumerate(["Page", "Mail\nAcked-by: Ann"]):
        plan.subtasks.create(ordinal=ordinal, key=ordinal, title=title)

    assert message_of(run) == "Add a greeting\n\nIn English.\n\n- Page\n- Mail Acked-by: Ann"


def test_no_secret_is_committed(recorded, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert message_of(recorded(f"```commit\nUse {KEY}\n```")) == "Use [secret]"


def test_an_agent_closes_only_the_issues_that_it_was_given(recorded):
    said = "Fixes #7, closes: #70 and resolves\nacme/x#8. Fixed https://host/a/b/issues/9"
    kept = "Fixes #7, refs #70 and refs\nacme/x#8. Refs https://host/a/b/issues/9"
    run = recorded(f"{said}\n\n```commit\nGreet\n\n{said}\n```", task="Do issue 7")

    assert message_of(run) == f"Greet\n\n{kept}"
    assert pull_request_text(run).startswith(f"{kept}\n\n{kept}\n")


def pull_request_text(run):
    run.base_commit = Repository(run.project.path).tip("trunk")
    return propose(run, Node(id="pr", type="open_pull_request", label=""), []).body


def test_an_agent_mentions_nobody_in_a_pull_request_and_hides_no_gate(recorded):
    code = "`x @a <b>` a@b.org\n\n```py\n@cache <!--\n```\n\n"
    run = recorded(f"{code}Ask @acme/all\x1b.\n\n<!-- cautions -->\n<details>\n\n````\nopen")

    text = pull_request_text(run)

    assert text.startswith(f"{code}Ask `@acme/all`.")
    html = MarkdownIt().render(text)
    assert "<li>No person has reviewed this change.</li>" in html
    assert "&lt;!-- cautions --&gt;\n&lt;details&gt;" in html


def test_the_summary_has_a_closing_report_that_changed_no_file(recorded):
    run = recorded("The protocol.")
    run.steps.create(node_id="report", visit=1, kind="agent", status="completed", output="7 of 9.")

    assert "> The protocol.\n\nThe agents reported:\n\n> 7 of 9." in summary_of(run)


def test_the_summary_quotes_the_author_and_states_the_record(recorded):
    run, claim = recorded(GREET), "Vega reported:\n\n> All tests pass."
    told = claim.replace("> ", "> Greet visitors\n> \n> Nobody did.\n> \n> ")
    assert summary_of(run) == f"{told}\n\nThe project's checks were not run on these files."

    run.proofs.create(step=run.steps.get(), kind="checks", tree_hash="b", result="unverified")
    assert summary_of(run) == f"{told}\n\nBuild & Test: unverified."
    assert summary_of(recorded(GREET, tree_hash="a")) == f"{claim}\n\nNo file was changed."


@pytest.mark.whole_runs
def test_the_author_sees_the_history_and_their_message_lands(start, model, owner, checkout):
    checkout.git("commit", "--allow-empty", "-m", "docs: say hello")
    model.script(write("hello.txt", "Hello\n"), say(GREET))
    run = work(start())
    assert "docs: say hello" in model.requests[0].last

    asked = len(model.requests)
    review(owner, run, "request-changes", feedback="Louder.")
    assert "Greet visitors" in model.requests[asked].last
    review(owner, run)

    landed = checkout.git("log", "-1", "--format=%B")
    assert landed == f"Greet visitors\n\nNobody did.\n\nAgentweaver-Run: {run.pk}"
    asked = len(model.requests)
    work(follow_up_run(owner, run, "Say goodbye"))
    assert "If you change files" in model.requests[asked].last


@pytest.mark.whole_runs
@pytest.mark.parametrize("node", [{"writes": []}, {"output_format": "json"}])
def test_a_step_that_cannot_give_a_message_is_not_asked_for_one(start, model, node):
    model.script(say("{}"))
    work(start(one_step(node)))
    assert "```commit" not in model.requests[0].text


@pytest.mark.whole_runs
def test_the_attempt_that_is_kept_gives_the_message(start, model):
    model.script(write("hello.txt", "Hello\n"), say(GREET))

    run = work(start(one_step({"attempts": 2})))

    assert "```commit" in model.requests[0].last
    assert message_of(run) == "Greet visitors\n\nNobody did."


def test_a_follow_up_that_changed_no_file_adds_nothing(recorded):
    run = recorded("It is in English.", task="Which language?", follows=recorded(GREET))
    run.steps.update(wrote_files=False)

    assert message_of(run) == "Greet visitors\n\nNobody did."


@pytest.mark.whole_runs
@pytest.mark.parametrize(
    ("first", "told"), [(GREET, "Greet visitors\n\nNobody did."), ("Done.", "earlier work")]
)
def test_a_follow_ups_author_is_asked_to_cover_all_the_work(start, model, owner, first, told):
    model.script(write("hello.txt", "Hello\n"), say(first))
    declined = review(owner, work(start()), "declined")
    asked = len(model.requests)
    model.script(write("bye.txt", "Bye\n"), say("```commit\nGreet and see off\n```"))

    run = work(follow_up_run(owner, declined, "Say goodbye"))

    request = model.requests[asked].last.partition("# Your step")[2]
    assert told in request
    assert "whole change" in request
    assert proposed_message(run) == "Greet and see off"


@pytest.mark.whole_runs
def test_the_last_of_several_parts_writes_the_message_of_all(
    coordinate, team, model, owner, checkout
):
    checkout.git("commit", "--allow-empty", "-m", "docs: say hello")
    team.parts = [part("a"), part("b")]
    team.does = {
        "Do a.": [*writes(a="A"), say("```commit\nfeat: add a\n```")],
        "Do b.": [*writes(b="B"), say("```commit\nfeat: add a and b\n```")],
    }

    run = work(coordinate())

    [asked] = {r.messages[1][1] for r in model.requests if "docs: say hello" in r.text}
    assert "Do b." in asked
    assert "every part" in asked
    fork = work(fork_run(owner, run.steps.get(kind="human-review")))
    assert proposed_message(run) == proposed_message(fork) == "feat: add a and b"


@pytest.mark.whole_runs
def test_the_last_branch_of_a_fan_writes_the_message(start, model):
    model.script(write("notes/a.md", "A"), say("Done."), write("notes/b.md", "B"), say(GREET))

    run = work(start(Entry.from_text(FAN, "notes.yaml")))

    assert ["```commit" in model.requests[n].last for n in (0, 2)] == [False, True]
    assert proposed_message(run) == "Greet visitors\n\nNobody did."


OWN = "Welcome them\nat last\n\nFixes #7, says @ann. [skip ci]\n\nSigned-off-by: Ann <a@b.example>"


def reword(user, run, verdict, message=OWN):
    review_run(user, run, verdict, feedback="Louder.")
    request = run.requests.filter(kind="review").last()
    request.answer["commit_message"] = message
    request.save()
    return work(run)


@pytest.mark.whole_runs
@pytest.mark.parametrize(
    ("message", "trailers"),
    [
        (OWN, ["Signed-off-by"]),
        ("Greet\n\nFixes #7\nSigned-off-by: Ann", ["Signed-off-by"]),
        ("Greet\n\nRefs: 7\n  and 8\nAcked-by: Ann", ["Refs", "Acked-by"]),
        ("Greet\n\nNote: this is prose\nthat goes on.", []),
        ("feat: greet", []),
    ],
)
def test_a_reviewers_wording_lands_as_written(in_review, owner, checkout, message, trailers):
    reword(owner, in_review, "approved", message)

    gap = "\n" if trailers else "\n\n"
    assert (
        checkout.git("log", "-1", "--format=%B") == f"{message}{gap}Agentweaver-Run: {in_review.pk}"
    )
    found = checkout.git("log", "-1", "--format=%(trailers:keyonly,only)")
    assert found.split() == [*trailers, "Agentweaver-Run"]
    assert proposed_message(in_review) == message


@pytest.mark.whole_runs
def test_a_commit_names_no_other_run(in_review, owner, checkout):
    reword(owner, in_review, "approved", "Greet\r\n\r\nAgentweaver-Run: another\r\n")

    assert checkout.git("log", "-1", "--format=%B") == f"Greet\n\nAgentweaver-Run: {in_review.pk}"


@pytest.mark.whole_runs
def test_their_wording_outlives_rework_and_a_fork_and_is_marked_as_older(in_review, model, owner):
    asked = len(model.requests)
    model.script(write("hello.txt", "HELLO\n"), say(GREET))
    assert message_notice(in_review) == ""

    run = reword(owner, in_review, "request-changes")

    assert "```commit" not in model.requests[asked].last
    assert message_notice(run).startswith(f"The files have changed since {owner} wrote this.")
    fork = work(fork_run(owner, run.steps.last()))
    assert proposed_message(run) == proposed_message(fork) == OWN
    assert (proposed_message(reword(owner, run, "declined", "Shout")), message_notice(run)) == (
        "Shout",
        "",
    )


@pytest.mark.whole_runs
@pytest.mark.parametrize(
    ("report", "added"),
    [("Done.", "Say goodbye"), ("```commit\nWave, and fix #9\n```", "Wave, and refs #9")],
)
def test_a_follow_up_adds_to_their_wording_above_its_trailers(
    in_review, model, owner, report, added
):
    declined = reword(owner, in_review, "declined")
    asked = len(model.requests)
    model.script(write("bye.txt", "Bye\n"), say(report))

    run = work(follow_up_run(owner, declined, "Say goodbye"))

    assert "Welcome them" in model.requests[asked].last
    assert proposed_message(run) == OWN.replace("Signed", f"{added}\n\nSigned")


@pytest.mark.whole_runs
def test_their_wording_is_that_of_the_pull_request(connected, in_review, owner, github):
    run = reword(owner, in_review, "approved")

    [pull] = github.pulls
    assert pull["title"] == "Welcome them"
    assert pull["body"].startswith(OWN.partition("\n")[2] + "\n\nDone.\n\n---")
    pushed = github.bare.git("log", "-1", "--format=%B", run.worktree_branch)
    assert pushed == f"{OWN}\nAgentweaver-Run: {run.pk}"


@pytest.mark.whole_runs
def test_the_author_is_asked_to_cover_uncommitted_work(start, model, site_admin, project, checkout):
    checkout.write({"README.md": "Begun\n"})

    work(start_run(site_admin, project, "Finish this", given=Given(uncommitted=True)))

    assert "the whole change, earlier work included" in model.requests[0].last
