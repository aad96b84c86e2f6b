import pytest

from projects.refusals import Refusal
from runs.actions import cancel_run, retry_run, start_run, start_warnings
from runs.actions.demo import start_demo
from runs.models import Run
from tests.support.repositories import Checkout
from tests.support.runs import configure, one_step, review, work

pytestmark = pytest.mark.postgresql


def refusal_of(action, *arguments, **options):
    with pytest.raises(Refusal) as raised:
        action(*arguments, **options)
    return raised.value


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"task": " \n"}, "task_required"),
        ({"task": "x" * 32_001}, "task_too_long"),
        ({"workflow": "nowhere"}, "workflow_not_found"),
        ({"workflow": one_step({"role": "frontend-engineer"})}, "role_missing"),
    ],
)
def test_what_cannot_work_is_refused_before_it_starts(start, options, code):
    assert refusal_of(start, **options).code == code
    assert not Run.objects.exists()


def test_with_no_model_nothing_stands_in_for_one(start, settings):
    settings.AGENTWEAVER_MODEL = ""

    assert refusal_of(start).code == "no_model"


def test_a_repository_without_commits_is_offered_one(start, project, tmp_path):
    project.working_directory = str(Checkout.create(tmp_path / "empty").path)

    assert "Make a first commit" in refusal_of(start).message


def test_uncommitted_edits_and_missing_checks_draw_warnings(project, checkout):
    checkout.write({"draft.txt": "x"})
    edits, checks = start_warnings(project)
    assert "not included (draft.txt)" in edits
    assert "unverified" in checks

    checkout.commit({"draft.txt": "x"})
    configure(checkout, checks={"default": ["true"]})
    assert start_warnings(project) == []


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"art/.gitattributes": "*.psd filter=vault -text\r\n"}, ["`vault`"]),
        ({".gitmodules": "", ".gitattributes": "# *.psd filter=vault\n* text=auto\n"}, []),
    ],
)
def test_a_filter_that_git_does_not_know_draws_a_warning(project, checkout, files, named):
    checkout.commit(files)
    configure(checkout, checks={"default": ["true"]})

    assert [warning.split()[3] for warning in start_warnings(project)] == named


def test_a_retry_keeps_the_pin_and_starts_from_the_branch_as_it_is(start, owner, checkout):
    run = start()
    assert refusal_of(retry_run, owner, run).code == "run_not_retryable"
    cancel_run(owner, run)
    moved = checkout.commit({"b.txt": "b"})

    retry = retry_run(owner, run)

    assert (retry.retried_from, retry.pin_digest, retry.base_commit) == (run, run.pin_digest, moved)
    assert refusal_of(retry_run, owner, run).code == "retry_in_progress"


def test_a_project_with_an_active_run_cannot_be_deleted(start, project):
    start()

    assert refusal_of(project.delete).code == "project_has_active_runs"


def test_the_demo_fixes_a_real_bug_with_no_model(owner, monkeypatch):
    monkeypatch.setattr("runs.agents.demo.script.PAUSE_SECONDS", 0)

    run = review(owner, work(start_demo(owner)))

    outputs = [event.payload["output"] for event in run.events.filter(type="tool.result")]
    assert any("9999 != 10000" in output for output in outputs)
    assert (run.status, run.proofs.get(kind="checks").result) == ("merged", "passed")
    assert "divmod" in (run.project.path / "bill.py").read_text()
    assert refusal_of(start_run, owner, run.project, "More").code == "demo_is_scripted"
