"""What an interrupted landing wrote is undone, and what the user did before or since is not."""

import os
import signal
import subprocess

import pytest

from projects.base import faults
from runs.landing.branch import LandingBlocked, build_merge, land, take_back
from tests.runs.workspace.test_delivery import merge, state  # noqa: F401
from tests.support.faults.workers import fork

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def change(merge):  # noqa: F811
    return merge


def kill_landing(repository, change):
    """SIGKILL once the files and the index are written, and before the branch moves."""

    def die(sender, **_):
        if sender is faults.FaultPoint.CHECKOUT_ADVANCED:
            os.kill(os.getpid(), signal.SIGKILL)

    def doomed():
        faults.reached.connect(die)
        land(repository, "trunk", change)

    (process := fork(doomed)).join()
    assert process.exitcode == -signal.SIGKILL


def shell(checkout, command):
    subprocess.run(command, shell=True, cwd=checkout.path, check=True, capture_output=True)


def leftovers(checkout):
    names = (path.name for path in checkout.path.glob(".git/**/*") if "worktrees" not in path.parts)
    return [name for name in names if name.endswith(".lock") or name.startswith("agentweaver-l")]


@pytest.mark.parametrize(
    "before",
    [
        "echo staged > mine; git add mine; echo more > mine; echo kept > debug.log",
        "echo new > edit; rm gone",
        "echo new > edit; git add edit",
        "git sparse-checkout set docs",
        "git config core.autocrlf true; git ls-files | xargs rm; git restore .",
    ],
)
def test_the_checkout_is_as_it_was_before(change, repository, checkout, before):
    shell(checkout, before)
    expected = state(checkout), checkout.git("status", "--short")
    kill_landing(repository, change)

    take_back(repository, "trunk", change.commit)

    assert (state(checkout), checkout.git("status", "--short")) == expected
    assert not (checkout.path / "lib").exists()
    assert leftovers(checkout) == ["agentweaver.lock"]


@pytest.mark.parametrize(
    ("since", "status", "path"),
    [
        ("echo mine > edit", [" M edit"], "edit"),
        ("echo mine > gone", [" M gone"], "gone"),
        ("echo mine > lib/added", ["?? lib/"], "lib/added"),
        ("echo mine > lib/other", ["?? lib/"], "lib/other"),
        ("echo mine > swap", [" D swap/inner", "?? swap"], "swap"),
        ("rm .git/index.lock; echo mine > edit; git add edit", ["M  edit"], "edit"),
        ("rm .git/index.lock; echo mine > edit; git commit -m Mine edit", [], "edit"),
        ("rm .git/index.lock; git switch -c other; echo mine > mine", [" M mine"], "mine"),
    ],
)
def test_what_the_user_did_since_stays(change, repository, checkout, since, status, path):
    kill_landing(repository, change)
    with repository.lock():  # The git that held the branch has gone.
        shell(checkout, since)

    take_back(repository, "trunk", change.commit)

    assert checkout.git("status", "--short").splitlines() == status
    assert checkout.read(path) == "mine\n"


@pytest.mark.parametrize("lands", [False, True])
def test_a_power_cut_while_files_were_being_written_is_recovered(
    change, repository, checkout, lands
):
    before, index = state(checkout), (checkout.path / ".git/index").read_bytes()
    kill_landing(repository, change)
    with repository.lock():
        (checkout.path / "edit").unlink()
        checkout.write(
            {
                "lib/added": "",
                ".git/index": index,
                ".git/agentweaver-index.lock": "",
                ".git/refs/heads/trunk.lock": f"{change.commit}\n",
                ".git/HEAD.lock": "",
            }
        )

    if lands:
        land(repository, "trunk", change)
        assert (checkout.head, checkout.git("status", "--short")) == (change.commit, "")
    else:
        take_back(repository, "trunk", change.commit)
        assert state(checkout) == before
    assert leftovers(checkout) == ["agentweaver.lock"]


def test_a_landing_that_git_cannot_finish_is_taken_back_at_once(
    worktree, agent, repository, checkout
):
    worktree.restore(checkout.commit({"a": "Old\n", "z": "Old\n"}))
    agent.write({"a": "New\n", "b": "New\n", "z": "New\n"})
    change = build_merge(repository, "trunk", worktree.snapshot("Work").commit, "Land it")
    checkout.write({".git/info/attributes": "z filter=vault\n"})
    for key, value in {"clean": "cat", "smudge": "grep Old", "required": "true"}.items():
        checkout.git("config", f"filter.vault.{key}", value)
    before = state(checkout)

    with pytest.raises(LandingBlocked, match="smudge filter vault failed"):
        land(repository, "trunk", change)

    assert state(checkout) == before
