"""Starting from another branch than the project's own, and fields that nobody knows."""

import pytest

from projects.models import Project
from projects.refusals import Refusal
from runs.actions import confirm_outcome, follow_up_run, fork_run, retry_run, start_run
from runs.actions.starting import Given
from runs.intake.authoring.delegating import delegate_run
from runs.models import Run
from tests.support.coordination import part, writes
from tests.support.repositories import Checkout
from tests.support.runs import configure, one_step, review, work, write

pytestmark = pytest.mark.whole_runs

RELEASE = Given("release/1")


@pytest.fixture(autouse=True)
def release(checkout):
    checkout.git("switch", "--quiet", "--create", "release/1")
    settings = "checks: [touch theirs && false]\n"
    tip = checkout.commit(
        {"AGENTS.md": "Mind the release.\n", ".agentweaver/settings.yml": settings}
    )
    checkout.git("switch", "--quiet", "trunk")
    return tip


@pytest.fixture(params=[("runs", "task"), ("orchestrations", "goal")], ids=["runs", "goals"])
def post(request, team, api, contributor, project):
    route, key = request.param
    address = f"/api/projects/{project.pk}/{route}"
    return lambda **body: api(contributor).post(address, {key: "Greet", **body})


def test_a_run_starts_from_the_branch_and_lands_on_it(post, team, model, checkout, release, owner):
    configure(checkout, checks=["test -e AGENTS.md"])
    team.does, trunk = {"Greet": writes(hello="Hello\n")}, checkout.head

    warnings = post(branch="release/1").json()["warnings"]
    run = work(Run.objects.get())
    if run.status == "paused":
        confirm_outcome(owner, run)
    run = review(owner, work(run))

    assert (run.status, run.base_commit, checkout.head) == ("merged", release, trunk)
    assert checkout.git("show", "release/1:hello.txt") == "Hello"
    assert "Mind the release." in model.requests[0].text
    assert run.proofs.filter(kind="checks").last().commands[0]["command"] == "test -e AGENTS.md"
    assert ["those of the checkout" in warning for warning in warnings] == [True]


def test_whatever_goes_on_from_a_run_keeps_its_branch(coordinate, team, owner, model):
    team.parts, team.does = [part("a"), part("b")], {"Do a.": writes(a="A")}
    run = review(owner, work(coordinate(given=RELEASE)), "declined")
    again = review(owner, work(retry_run(owner, run)))

    follow_up_run(owner, again, "More")
    fork_run(owner, run.steps.first())
    delegate_run(again, "default", "Document it", {})

    assert (again.status, Run.objects.count()) == ("merged", 9)
    assert {each.target_branch for each in Run.objects.all()} == {"release/1"}


@pytest.mark.parametrize(
    ("branch", "code", "words"),
    [
        ("relaese/1", "unknown_branch", "Did you mean 'release/1'?"),
        ("release", "unknown_branch", "no branch release."),
        ("agentweaver/1234", "invalid_branch", "a run's own branch"),
        *((name, "invalid_branch", "not the name") for name in ("--force", "HEAD", "trunk~1")),
        *(
            (name, "invalid_branch", "not the name")
            for name in ("rel*", "refs/heads/trunk", "a\nb")
        ),
        ("x" * 300, "invalid_branch", "not the name"),
    ],
)
def test_what_is_no_branch_to_land_on_is_refused(start, api, owner, project, branch, code, words):
    answer = api(owner).post(f"/api/projects/{project.pk}/runs", {"task": "A", "branch": branch})

    assert (answer.status_code, answer.json()["error"]) == (422, code)
    assert words in answer.json()["message"]


def test_a_workflows_own_branch_is_not_overruled(start, owner, project):
    with pytest.raises(Refusal, match="starts from trunk"):
        start_run(owner, project, "Greet", one_step(base_branch="trunk"), given=RELEASE)


def test_a_clone_starts_from_a_branch_that_only_its_origin_has(
    start, model, owner, project, checkout, release, tmp_path
):
    checkout.git("clone", "--quiet", ".", str(tmp_path / "clone"))
    project.origin, project.working_directory = Project.Origin.CLONED, str(tmp_path / "clone")
    project.save()
    model.script(write("hello.txt", "Hello\n"))

    run = review(owner, work(start_run(owner, project, "Greet", given=RELEASE)))

    assert (run.status, Checkout(project.path).git("rev-parse", "release/1^")) == (
        "merged",
        release,
    )


def test_a_field_that_nobody_knows_is_named(post):
    answer = post(brnch="release/1", base_branch="release/1", colour="red", inputs=None)

    assert (answer.status_code, Run.objects.get().target_branch) == (201, "trunk")
    assert answer.json()["warnings"][:3] == [
        'The field "brnch" is not known, and was ignored. Did you mean "branch"?',
        'The field "base_branch" is not known, and was ignored. Did you mean "branch"?',
        'The field "colour" is not known, and was ignored.',
    ]
    assert "inputs" not in str(answer.json()["warnings"])
    assert "80 more fields" in post(**{f"x{n}": 1 for n in range(100)}).json()["warnings"][20]


def test_a_pull_request_starts_from_the_branch_and_is_for_it(
    connected, start, github, model, owner, project, release
):
    model.script(write("hello.txt", "Hello\n"))

    run = review(owner, work(start_run(owner, project, "Greet", given=RELEASE)))

    assert (run.base_commit, github.pulls[0]["base"]["ref"]) == (release, "release/1")
    missing = work(start_run(owner, project, "Greet", given=Given("nowhere")))
    assert missing.status_reason == "branch_not_on_github"
