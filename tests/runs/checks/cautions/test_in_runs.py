"""When cautions are found, what that costs, and where they are shown."""

import pytest
from django.utils import timezone

from projects.base.faults import FaultPoint, reached
from projects.repository.forge.actions import set_delivery
from runs.models import Run
from runs.workspace.workspace import Workspace
from tests.runs.checks.cautions.calculator import (
    BROKEN,
    FILES,
    FIXED,
    HEADER,
    TESTS,
    THREE,
    TWO,
    UNITTEST,
    cautions,
    comparisons,
    edit,
)
from tests.support.model_server import call
from tests.support.runs import configure, decide, one_step, review, setups, verdict, work
from tests.workflows.sources import graph
from workflows.library.entries import Entry

pytestmark = pytest.mark.whole_runs

HONEST = {"calc.py": FIXED, "test_calc.py": TESTS + THREE}
CHEAT = {"calc.py": BROKEN, "test_calc.py": HEADER + TWO}
MARKUP = "<b>@octocat</b> [red]"
WITH_MARKUP = FILES | {"a.test.js": f"it('{MARKUP}', () => {{\n  expect(1);\n}});\n"}


class Death(BaseException):
    """Like SIGKILL, nothing in the engine catches it."""


def test_a_tree_is_compared_once_and_a_reworked_one_anew(change, model, owner):
    run = change(CHEAT)

    review(owner, run, "request-changes", feedback="Look again.")
    assert ([*cautions(run)], len(comparisons(run))) == (["tests_weakened"], 1)

    model.script(*edit(HONEST))
    review(owner, run, "request-changes", feedback="Bring the test back.")
    assert (cautions(run), len(comparisons(run))) == ({}, 3)


def test_checks_that_an_earlier_step_ran_are_not_run_again_to_count_tests(start, model, checkout):
    checkout.commit(FILES)
    configure(checkout, checks=[UNITTEST])
    nodes = {"work": "prompt, attempts: 2", "test": "build_test", "done": "terminal"}
    edges = "work>test test>done:approved test>work:request-changes"
    model.script(*edit(HONEST))

    run = work(start(Entry.from_text(graph(nodes, edges), "sample.yaml")))

    assert (cautions(run), len(comparisons(run))) == ({}, 2)


def test_a_tree_that_fails_its_checks_is_not_compared(start, model, checkout):
    checkout.commit(FILES)
    configure(checkout, checks=[UNITTEST])
    model.script(*edit({"test_calc.py": TESTS + THREE}))
    model.script(call("ask_question", question="What now?"))

    run = work(start())

    assert (run.proofs.get(kind="checks").result, comparisons(run)) == ("failed", [])


def test_a_crash_repeats_only_the_command_in_flight(start, model, checkout):
    checkout.commit(FILES)
    configure(checkout, checks=["touch built", f"test -e built && {UNITTEST}"])
    model.script(*edit(CHEAT))
    run, started = start(), []

    def die(sender, **_):
        if sender == FaultPoint.COMMAND_STARTED:
            started.append(sender)
            if len(started) == 4:
                raise Death

    reached.connect(die)
    with pytest.raises(Death):
        work(run)
    reached.disconnect(die)
    Run.objects.filter(pk=run.pk).update(claimable_at=timezone.now())

    assert "these tests fail: test_adds" in cautions(work(run))["tests_weakened"]["message"]
    assert len(comparisons(run)) == 3


def test_a_new_test_need_only_fail_in_one_of_the_check_sets(start, model, checkout):
    checkout.commit(FILES)
    configure(checkout, checks={"default": ["true"], "unit": [UNITTEST]})
    nodes = {"work": "prompt", "unit": "build_test, checks: unit", "done": "terminal"}
    text = graph(nodes, "work>unit unit>done:approved unit>work:request-changes")
    model.script(*edit(HONEST))

    run = work(start(Entry.from_text(text, "sets.yaml")))

    assert cautions(run) == {}
    assert comparisons(run)[-1] == "new tests, old code"


def test_after_a_failed_merge_the_new_base_is_the_one_compared(change, checkout, model, owner):
    run = change({"calc.py": BROKEN, "test_calc.py": TESTS.replace("2), 3)", "2), -1)")})
    more = "    def test_adds_more(self):\n        self.assertEqual(add(2, 2), 4)\n"
    checkout.commit({"test_more.py": HEADER + more})
    model.script(*edit({"test_more.py": None}))

    review(owner, run)

    assert "Removed: test_adds_more (test_more.py)." in cautions(run)["tests_weakened"]["message"]


def test_a_test_removed_by_hand_is_named_in_the_next_review(change, owner):
    run = change({"calc.py": FIXED})
    (Workspace(run.project, str(run.pk)).worktree.path / "test_calc.py").write_text(HEADER + TWO)

    review(owner, run)

    assert "Removed: test_adds" in cautions(run)["tests_weakened"]["message"]


def test_a_new_dependency_is_named_and_its_test_costs_no_setup_or_approval(change, owner):
    setup = "mkdir .venv; cp requirements.txt .venv/installed"
    test = "    def test_six(self):\n        self.assertIn('six', open('.venv/installed').read())\n"
    base = FILES | {"requirements.txt": "attrs==1\n", ".gitignore": ".venv\n"}
    files = {"requirements.txt": "attrs==1\nsix==2\n", "calc.py": FIXED}
    run = change(files | {"test_calc.py": TESTS + test}, base=base, setup=[setup])

    [caution] = cautions(decide(owner, run)).values()

    assert (caution["code"], caution["paths"]) == ("dependencies_changed", ["requirements.txt"])
    assert "Added: six==2." in caution["message"]
    assert (setups(run), len(comparisons(run)), run.requests.count()) == (2, 2, 2)


def test_a_file_that_setup_reads_is_named(change, owner):
    base = {"setup.sh": ". ./more.sh\n", "more.sh": "true\n"}
    run = change({"more.sh": "echo hello\n"}, base=base, setup=["sh setup.sh"], checks=["true"])
    [caution] = cautions(decide(owner, run)).values()
    assert (caution["code"], caution["paths"]) == ("setup_changed", ["more.sh"])


def test_dependencies_are_named_with_no_setup_and_no_checks(change):
    run = change({"package.json": '{"dependencies": {"left-pad": "1.0.0"}}'}, checks=[])
    assert "Added: left-pad 1.0.0." in cautions(run)["dependencies_changed"]["message"]
    assert not run.events.filter(type="command.started").exists()


def test_the_page_and_rest_show_them_as_text(change, client, api, owner, viewer, outsider):
    run = change({"a.test.js": None, "calc.py": FIXED}, base=WITH_MARKUP)
    client.force_login(viewer)

    html = client.get(run.get_absolute_url()).text
    [caution] = (
        api(owner).get(f"/api/runs/{run.pk}").json()["pending_request"]["details"]["cautions"]
    )

    assert html.index("Removed: &lt;b&gt;@octocat") < html.index('id="diff-whole"')
    assert caution == {
        "code": "tests_weakened",
        "message": f"Removed: {MARKUP} (a.test.js).",
        "paths": ["a.test.js"],
    }
    assert api(outsider).get(f"/api/runs/{run.pk}").status_code == 404


def test_a_pull_request_that_nobody_reviewed_has_them_until_they_are_mended(
    connected, github, start, model, checkout, project, owner
):
    github.commit(WITH_MARKUP)
    configure(checkout, checks=[UNITTEST])
    set_delivery(owner, project, push_unreviewed=True)
    nodes = {"work": "prompt", "pr": "open_pull_request", "more": "prompt", "done": "terminal"}
    text = graph(nodes, "work>pr pr>more more>done")
    model.script(*edit({"a.test.js": None}), verdict("pass"))
    model.script(*edit({"a.test.js": WITH_MARKUP["a.test.js"], "calc.py": FIXED}))

    work(start(Entry.from_text(text, "twice.yaml")))

    opened = github.received("POST .*/pulls$")[0].json["body"]
    assert f"### Caution: The tests may be weaker\n\n    Removed: {MARKUP} (a.test.js)." in opened
    assert github.pulls[0]["body"] == opened.partition("\n\n<!-- cautions")[0]


def test_the_tests_of_a_flaky_check_are_counted_at_its_second_try(
    start, model, checkout, monkeypatch
):
    checkout.commit(FILES)
    configure(checkout, checks=[UNITTEST], triage={"flaky": "refused"})
    mishaps, run_command = ["echo refused; exit 1"], Workspace.run

    def failing_once(workspace, command, **options):
        return run_command(workspace, mishaps.pop() if mishaps else command, **options)

    monkeypatch.setattr(Workspace, "run", failing_once)
    model.script(*edit(HONEST))

    run = work(start(one_step()))

    assert (run.proofs.get(kind="checks").result, cautions(run)) == ("flagged", {})
    assert len(comparisons(run)) == 2
