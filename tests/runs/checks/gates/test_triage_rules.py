"""A project's rules say whose fault a failed check is, and never make it a pass."""

import pytest

from projects.settings.document import InvalidSettings
from projects.settings.parsing import parse
from runs.workspace.workspace import Workspace
from tests.support.model_server import say
from tests.support.runs import configure, path_of, write

WRITE, CHECK = {"id": "write"}, {"id": "check", "type": "build_test"}
FAILED, FIX = "check:request-changes", "landing:fix"
REFUSED = r"printf 'start\r\nConnection refused\r\nend\n'; exit 1"
ONCE = {"code_strikes": 1, "fixer_rounds": 0}


def purposes(run):
    return [event.payload["purpose"] for event in run.events.filter(type="command.finished")]


@pytest.mark.whole_runs
def test_the_environments_fault_goes_to_the_fixer_with_no_strike(run_through, model, checkout):
    rules = {"environment": "^connection refused$", "flaky": "refused"}
    configure(checkout, checks=[f"test ! -e a.txt || {{ {REFUSED}; }}"], triage=rules)
    model.script(write("a.txt", "a"))

    run = run_through(WRITE, CHECK, limits={"fixer_rounds": 1})

    assert path_of(run) == ["write", FAILED, FIX, FAILED, FIX]
    assert purposes(run) == ["check", "check"]
    assert "`environment` rule `^connection refused$`" in model.requests[2].last
    assert "put this failure down to the environment" in model.requests[2].last
    assert run.pending_request().details["cause"] == "environment"


@pytest.mark.whole_runs
def test_a_rule_for_the_change_outranks_the_others_and_the_base(run_through, model, checkout):
    rules = {"flaky": "refused", "environment": "refused", "change": "^start"}
    configure(checkout, checks=[REFUSED], triage=rules)
    model.script(write("a.txt", "a"))

    run = run_through(WRITE, CHECK, limits=ONCE)

    assert (run.proofs.get().cause, purposes(run)) == ("change", ["check"])


@pytest.mark.whole_runs
def test_a_flaky_check_that_fails_again_has_failed(run_through, model, checkout):
    configure(checkout, checks=["echo start", REFUSED], triage={"flaky": "."})
    model.script(write("a.txt", "a"))

    run = run_through(WRITE, CHECK, limits=ONCE)

    assert purposes(run) == ["check"] * 4 + ["baseline"] * 2
    assert (run.proofs.get().result, run.status_reason) == ("failed", "checks_failing")


@pytest.mark.whole_runs
@pytest.mark.parametrize("later", [[], [CHECK | {"id": "again"}]])
def test_a_flaky_check_that_then_passes_is_flagged(
    run_through, model, checkout, monkeypatch, client, owner, later
):
    configure(checkout, checks=["true"], triage={"flaky": "refused"})
    model.script(write("a.txt", "a"), say("Done."))
    mishaps, run_command = [REFUSED], Workspace.run

    def failing_once(workspace, command, **options):
        return run_command(workspace, mishaps.pop() if mishaps else command, **options)

    monkeypatch.setattr(Workspace, "run", failing_once)

    run = run_through(WRITE, CHECK, *later)

    assert (run.status, purposes(run)) == ("awaiting_review", ["check", "check"])
    proofs = run.proofs.filter(kind="checks")
    assert [proof.result for proof in proofs] == ["flagged"] * (1 + len(later))
    assert all("Connection refused" in proof.note for proof in proofs)
    client.force_login(owner)
    assert "Build &amp; Test: flagged" in client.get(run.get_absolute_url()).text


def test_a_mistaken_rule_is_named_with_its_line():
    with pytest.raises(InvalidSettings, match=r"line 3: item 1 of `triage\.flaky`.*not an RE2"):
        parse("triage:\n  flaky:\n    - (?<=a)b\n")

    _, notices = parse("triage:\n  flakey: [a]\n  change: ['a|']\n")

    assert "Did you mean `triage.flaky`?" in str(notices[0])
    assert str(notices[1]).startswith("Line 3: `a|` matches every failure.")
