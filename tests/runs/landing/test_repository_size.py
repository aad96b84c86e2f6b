"""What a run may add to the user's repository, and what a declined one gives back."""

import os
import random
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from projects.actions import create_project
from projects.refusals import Refusal
from runs.actions import follow_up_run, fork_run, start_run
from runs.models import Run
from runs.ops.health.relinking import relink
from runs.ops.retention import sweep
from tests.runs.landing.repositories import AWKWARD, shell
from tests.support.filters import use_lfs
from tests.support.model_server import call, say
from tests.support.repositories import Checkout
from tests.support.runs import agreeable, review, work

pytestmark = pytest.mark.whole_runs

SIZE = 2_000_000
NOISE = f"python3 -c 'import random as r; r.seed(1); open(1, \"wb\").write(r.randbytes({SIZE}))'"
HEAVY = f"{NOISE} > data.psd; echo Hello > hello.txt"
OVER_THE_CEILING = "truncate --size 251000000 dump.bin"  # With no blocks on disk.


def noise():
    return random.Random(1).randbytes(SIZE)


def room_taken(checkout):
    return sum(
        file.stat().st_size for file in (checkout.path / ".git").rglob("*") if file.is_file()
    )


def command(text):
    return call("run_command", command=text)


def test_an_agent_is_told_of_a_file_over_the_ceiling_and_the_rest_lands(
    checkout, start, model, owner
):
    model.script(command(f"{OVER_THE_CEILING}; touch a"), say("Done."), command("touch b"))

    run = review(owner, work(start()))

    assert (run.status, checkout.git("show", "--name-only", "--format=")) == ("merged", "a\nb")
    told = run.events.get(type="agent.corrected").payload["text"]
    assert told.startswith("`dump.bin` could not be saved. A run may add 250 MB")
    assert any("`dump.bin` could not be saved" in str(request.body) for request in model.requests)
    assert room_taken(checkout) < SIZE / 2


def test_an_agent_that_keeps_passing_the_ceiling_fails_by_name(start, model):
    model.script(*[command(OVER_THE_CEILING), say("Done.")] * 3)
    assert work(start()).status_reason == "change_too_large"


def test_the_ceiling_counts_every_version_and_no_file_that_was_only_moved(
    checkout, start, model, owner, monkeypatch
):
    monkeypatch.setattr("runs.workspace.git.staging.MOST_ADDED_BYTES", SIZE * 1.5)
    checkout.commit({"large": bytes(SIZE * 2)})
    model.script(command(f"mv large moved; {HEAVY}"))
    run = work(start())
    assert not run.events.filter(type="agent.corrected")
    model.script(command("echo more >> data.psd"))

    review(owner, run, "request-changes", feedback="Add more.")

    assert "`data.psd` could not" in run.events.get(type="agent.corrected").payload["text"]


@pytest.mark.parametrize(
    "name",
    ["g1_uncommitted_work", "g7_lfs", "shallow_clone", "sparse_partial_clone", "sha256_objects"],
)
def test_a_declined_run_gives_its_room_back_and_can_be_read_and_followed_up(
    name, checkout, site_admin, model, client
):
    checkout = AWKWARD[name](checkout)
    folder, before = str(checkout.path), room_taken(checkout)
    project = create_project(site_admin, name="Notes", origin="local", working_directory=folder)
    model.respond_with(agreeable)
    model.script(command(HEAVY))

    run = review(site_admin, work(start_run(site_admin, project, "Add data")), "declined")

    assert room_taken(checkout) - before < SIZE / 10
    checkout.git("fsck", "--strict")
    client.force_login(site_admin)
    assert 'class="diff-line added"' in client.get(run.get_absolute_url()).text
    assert client.get(f"/api/runs/{run.pk}/files/hello.txt/content").json()["content"] == "Hello\n"
    model.script(command("touch more"))
    again = review(site_admin, work(follow_up_run(site_admin, run, "Add more")))
    assert (again.status, (checkout.path / "data.psd").read_bytes()) == ("merged", noise())


def test_a_declined_fork_of_a_declined_run_gives_the_room_back_too(checkout, propose, owner):
    run = review(owner, propose(HEAVY), "declined")
    fork = work(fork_run(owner, run.steps.get(kind="human-review")))
    assert (fork.status, fork.tree_hash) == ("awaiting_review", run.tree_hash)
    review(owner, fork, "declined")
    assert room_taken(checkout) < SIZE / 2


def test_a_fork_keeps_its_files_when_its_run_is_declined(checkout, propose, owner):
    run = propose(HEAVY)
    fork = fork_run(owner, run.steps.get(kind="human-review"))

    review(owner, run, "declined")

    assert work(fork).status == "awaiting_review", fork.status_message
    assert review(owner, fork).status == "merged", fork.status_message
    assert (checkout.path / "data.psd").read_bytes() == noise()


def test_the_command_that_the_run_names_brings_its_branch_back(
    checkout, propose, site_admin, client
):
    run = review(site_admin, propose(HEAVY), "declined")
    moved = Checkout(checkout.path.rename(checkout.path.with_name("moved")))
    relink(site_admin, run.project, str(moved.path))
    client.force_login(site_admin)
    assert "git fetch" in client.get(run.get_absolute_url()).text

    shell(moved, re.search("`(.*)`", run.events.get(type="run.warning").payload["message"])[1])

    assert moved.git("rev-parse", run.worktree_branch) == run.head_commit


@pytest.mark.parametrize(
    "holding",
    ["git add mine", "git add mine; git stash", "git add mine; git stash; git stash drop"],
)
def test_content_that_the_user_has_too_stays(holding, checkout, propose, owner):
    checkout.write({"mine": noise(), "loose": "Stored, and on no branch"})
    blob, loose = checkout.git("hash-object", "-w", "mine", "loose").split()
    shell(checkout, holding)
    for file in (checkout.path / ".git/objects").rglob("*"):
        os.utime(file, (1, 1))

    run = review(owner, propose(HEAVY), "declined")

    assert not checkout.git("branch", "--list", run.worktree_branch)
    assert checkout.git("cat-file", "-s", blob) == str(SIZE)
    assert checkout.git("cat-file", "blob", loose) == "Stored, and on no branch"


def test_content_that_another_run_has_too_stays(checkout, propose, owner):
    use_lfs(checkout)
    first, second = propose(HEAVY), propose(HEAVY, task="Try again")
    review(owner, first, "declined")
    assert review(owner, second).status == "merged"
    assert (checkout.path / "data.psd").read_bytes() == noise()


def test_retention_removes_what_was_moved_out(propose, owner, settings):
    settings.AGENTWEAVER_KEEP_BRANCHES_DAYS = 1
    run = review(owner, propose(HEAVY), "declined")
    Run.objects.update(ended_at=timezone.now() - timedelta(days=2))

    assert (sweep()["refs"], sweep()["refs"]) == (1, 0)

    assert list(run.project.data_directory.glob("declined/*")) == []
    with pytest.raises(Refusal, match="are gone"):
        follow_up_run(owner, run, "Add more")
