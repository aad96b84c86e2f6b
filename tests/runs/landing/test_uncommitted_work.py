"""Starting from the checkout's uncommitted work, and landing while it is still there."""

import pytest
from django.core.exceptions import PermissionDenied

from projects.base import faults
from projects.models import Project
from projects.refusals import Refusal
from projects.repository.git import Repository
from runs.actions import cancel_run, carry_on, follow_up_run, fork_run, retry_run
from runs.actions.starting import Given, start_run, start_warnings
from runs.landing.branch import build_merge, land, take_back
from tests.support.model_server import call, say
from tests.support.repositories import Checkout
from tests.support.runs import agreeable, configure, one_step, review, work, write

pytestmark = pytest.mark.whole_runs

MINE = Given(uncommitted=True)
LINES = "".join(f"{number}\n" for number in range(9))


@pytest.fixture(autouse=True)
def roots(settings, checkout):
    settings.AGENTWEAVER_REPOSITORY_ROOTS = [checkout.path.parent]


@pytest.fixture
def edits(checkout):
    """Every kind of uncommitted work."""
    names = ("unstaged", "staged", "both", "deleted", "removed")
    checkout.commit({f"{name}.txt": LINES for name in names} | {".gitignore": "*.log\n"})
    checkout.write({"staged.txt": "Staged\n", "both.txt": "Only staged\n", "added.txt": "Added\n"})
    checkout.git("add", ".")
    checkout.git("rm", "--quiet", "removed.txt")
    (checkout.path / "deleted.txt").unlink()
    checkout.write({"unstaged.txt": "Unstaged\n", "both.txt": "Both\n", "new/ü b.txt": "New\n"})
    checkout.write({"intended.txt": "Intended\n", "debug.log": "Ignored\n"})
    checkout.git("add", "--intent-to-add", "intended.txt")


@pytest.fixture
def begin(start, model, owner, project):
    """``begin(command)``: a run from the uncommitted work, whose agent ran the command."""

    def run_to_review(command="echo Hello > hello.txt"):
        model.script(call("run_command", command=command))
        run = work(start_run(owner, project, "Finish it", given=MINE))
        assert run.status == "awaiting_review", run.status_message
        return run

    return run_to_review


EDIT_ALL = (
    "for f in unstaged.txt staged.txt both.txt added.txt intended.txt new/* deleted.txt; "
    'do echo Agent >> "$f"; done'
)


def files_of(checkout):
    files = (path for path in checkout.path.rglob("*") if ".git" not in path.parts)
    return {path: path.read_bytes() for path in files if path.is_file()}


def index_of(checkout):
    return (checkout.path / ".git/index").read_bytes()


def status(checkout):
    return checkout.git("status", "--porcelain", "-uall").splitlines()


def test_the_change_begins_with_the_work_and_the_checkout_is_untouched(
    edits, begin, checkout, model
):
    before = files_of(checkout), index_of(checkout), checkout.head

    run = begin()

    assert (files_of(checkout), index_of(checkout), checkout.head) == before
    assert checkout.git("diff", "--name-status", "-z", *run.diff_range).split("\0")[:-1] == [
        *("A", "added.txt", "M", "both.txt", "D", "deleted.txt", "A", "hello.txt"),
        *("A", "intended.txt", "A", "new/ü b.txt", "D", "removed.txt"),
        *("M", "staged.txt", "M", "unstaged.txt"),
    ]
    assert checkout.git("show", f"{run.head_commit}:both.txt") == "Both"
    told = ("The person's uncommitted work", "Include my own edits")
    assert all(any(words in request.text for words in told) for request in model.requests)


@pytest.mark.parametrize("command", ["echo Hello > hello.txt", EDIT_ALL, "true"])
def test_it_lands_on_the_same_edits_and_leaves_the_checkout_clean(
    edits, begin, checkout, owner, command
):
    run = review(owner, begin(command))

    assert (run.status, status(checkout)) == ("merged", [])
    assert checkout.git("rev-parse", "HEAD^{tree}") == run.tree_hash
    assert checkout.read("debug.log") == "Ignored\n"


def test_what_landing_replaced_can_be_had_again(edits, begin, checkout, owner):
    run = review(owner, begin(EDIT_ALL))
    checkout.git("gc", "--quiet", "--prune=now")

    checkout.git("stash", "branch", "before", run.uncommitted_work[:12])

    assert (checkout.read("both.txt"), checkout.git("show", ":both.txt")) == (
        "Both\n",
        "Only staged",
    )


def test_later_edits_to_files_that_no_agent_changed_stay_uncommitted(edits, begin, checkout, owner):
    run = begin()
    checkout.write(
        {"unstaged.txt": "Later\n", "staged.txt": "Staged later\n", "deleted.txt": "B\n"}
    )
    checkout.git("add", "staged.txt")
    checkout.write({"staged.txt": "And later still\n", "new/ü b.txt": "Later\n"})
    before = files_of(checkout)

    assert review(owner, run).status == "merged"

    assert files_of(checkout) == before | {checkout.path / "hello.txt": b"Hello\n"}
    assert checkout.git("show", ":staged.txt") == "Staged later"
    assert checkout.git("show", "HEAD:unstaged.txt") == "Unstaged"
    assert [line[:2] for line in status(checkout)] == [" M", "MM", " M", "??"]


@pytest.mark.parametrize("is_only_staged", [False, True])
def test_a_later_edit_to_a_file_that_an_agent_changed_holds_the_landing_up(
    edits, begin, checkout, owner, is_only_staged
):
    run = begin(EDIT_ALL)
    checkout.write({"unstaged.txt": "Later\n"})
    if is_only_staged:
        checkout.git("add", "unstaged.txt")
        checkout.write({"unstaged.txt": "Unstaged\n"})
    before = files_of(checkout), index_of(checkout)

    assert review(owner, run).pending_request().details["paths"] == ["unstaged.txt"]
    assert (files_of(checkout), index_of(checkout)) == before

    checkout.git("restore", "--staged", "--worktree", "unstaged.txt")
    carry_on(owner, run, run.pending_request().pk)
    assert (work(run).status, checkout.read("unstaged.txt")) == ("merged", "Unstaged\nAgent\n")


@pytest.mark.parametrize("command", [("stash", "-u"), ("commit", "-m", "Mine")])
def test_it_lands_after_the_work_was_put_away(edits, begin, checkout, owner, command):
    run = begin()
    checkout.git("add", "--all")
    checkout.git(*command)

    assert (review(owner, run).status, status(checkout)) == ("merged", [])
    assert (checkout.read("new/ü b.txt"), checkout.read("both.txt")) == ("New\n", "Both\n")


def test_what_the_change_drops_of_the_work_stays_in_the_checkout(edits, begin, checkout, owner):
    run = review(owner, begin("rm new/*; seq 0 8 > unstaged.txt"))

    assert (run.status, [line[:2] for line in status(checkout)]) == ("merged", [" M", "??"])
    assert checkout.read("unstaged.txt") == "Unstaged\n"


class Crash(BaseException):
    pass


@pytest.mark.parametrize("has_replaced_index", [True, False])
def test_an_interrupted_landing_gives_the_work_back(edits, begin, checkout, has_replaced_index):
    checkout.git("add", "intended.txt")
    run, repository = begin(EDIT_ALL), Repository(checkout.path)
    before, index = (files_of(checkout), checkout.git("ls-files", "--stage")), index_of(checkout)
    merge = build_merge(repository, "trunk", run.head_commit, "Land", run.base_tree)

    def crash(sender, **_):
        if sender is faults.FaultPoint.CHECKOUT_ADVANCED:
            raise Crash

    faults.reached.connect(crash)
    with pytest.raises(Crash):
        land(repository, "trunk", merge, run.uncommitted_work)
    faults.reached.disconnect(crash)
    assert checkout.read("both.txt") == "Both\nAgent\n"
    if not has_replaced_index:
        (checkout.path / ".git/index").write_bytes(index)
    take_back(repository, "trunk", merge.commit)

    assert (files_of(checkout), checkout.git("ls-files", "--stage")) == before


def test_a_retry_has_the_work_as_it_was_taken_on_the_branch_as_it_is(
    begin, checkout, owner, contributor
):
    checkout.write({"mine.txt": "Mine\n"})
    run = review(owner, begin(), "declined")
    checkout.commit({"other.txt": "Other\n"})
    checkout.write({"mine.txt": "Private\n", "private.txt": "Private\n"})

    again = retry_run(contributor, run)

    assert again.base_commit == checkout.head
    assert checkout.git("diff", "--name-only", *again.diff_range) == "mine.txt"
    assert checkout.git("show", f"{again.head_commit}:mine.txt") == "Mine"
    cancel_run(owner, again)
    checkout.commit({"mine.txt": "Otherwise\n"})
    with pytest.raises(Refusal, match="conflicts with the branch as it is now, in mine"):
        retry_run(owner, work(again))


@pytest.mark.parametrize("how", ["follow-up", "fork"])
def test_a_run_that_goes_on_from_it_lands_on_the_same_edits(begin, checkout, owner, model, how):
    checkout.write({"mine.txt": "Mine\n"})
    run = review(owner, begin(), "declined")
    model.script(write("mine.txt", "Better\n"))

    step = run.steps.filter(kind="agent").first()
    later = fork_run(owner, step) if how == "fork" else follow_up_run(owner, run, "Improve it")

    assert review(owner, work(later)).status == "merged"
    assert (checkout.read("mine.txt"), status(checkout)) == ("Better\n", [])
    assert follow_up_run(owner, later, "More").uncommitted_work == ""


def test_setup_runs_unasked_on_the_persons_edits_but_not_on_an_agents(
    start, model, checkout, owner, project
):
    checkout.commit({"requirements.txt": "old\n", ".gitignore": "installed\n"})
    configure(checkout, setup=["cp requirements.txt installed"], checks=["grep mine installed"])
    checkout.write({"requirements.txt": "mine\n"})

    assert work(start_run(owner, project, "Go on", given=MINE)).status == "awaiting_review"

    model.script(write("requirements.txt", "mine\ntheirs\n"))
    run = work(start_run(owner, project, "Add more", given=MINE))
    assert run.pending_request().kind == "tool_approval"


def test_credentials_settings_and_other_repositories_are_left_out(start, checkout, owner, project):
    checkout.commit({"web/.env.production": "PASSWORD=\n"})
    configure(checkout, copy=["local"])
    kept_out = [".env", "deploy/site.pem", "local/db.cfg", "web/.env.production"]
    checkout.write(dict.fromkeys([*kept_out, ".env.example", "secrets.py"], "PASSWORD=1\n"))
    checkout.git("add", ".env")
    Checkout.create(checkout.path / "vendor", {"a.txt": "A\n"})

    run = start_run(owner, project, "Go on", given=MINE)

    taken = checkout.git("diff", "--name-only", *run.diff_range).split()
    assert taken == [".env.example", "secrets.py"]
    assert all(name in start_warnings(project, MINE)[0] for name in [*kept_out, "vendor/"])


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"app.py": f"KEY = 'ghp_{'a1' * 18}'\n"}, "uncommitted_secrets"),
        ({".gitattributes": "*.cfg filter=git-crypt\n"}, "uncommitted_filters"),
        ({"dump.sql": "x" * 20_000}, "uncommitted_too_large"),
    ],
)
def test_work_that_must_not_be_taken_is_refused(
    start, checkout, owner, project, monkeypatch, files, code
):
    monkeypatch.setattr("runs.workspace.uncommitted.MOST_ADDED_BYTES", 10_000)
    checkout.write(files)

    with pytest.raises(Refusal, match=next(iter(files))) as refused:
        start_run(owner, project, "Go on", given=MINE)

    assert (refused.value.code, "ghp_" in refused.value.message) == (code, False)
    assert not checkout.git("for-each-ref", "refs/agentweaver")


def test_the_work_belongs_to_the_branch_that_is_checked_out(start, checkout, owner, project):
    checkout.git("switch", "--quiet", "--create", "feature")
    checkout.write({"mine.txt": "Mine\n"})

    assert start_run(owner, project, "Go on", given=MINE).target_branch == "feature"
    with pytest.raises(Refusal, match="is on feature, and this run is for trunk"):
        start_run(owner, project, "Go on", given=Given("trunk", uncommitted=True))


def test_only_an_owner_with_a_right_to_the_folder_may_take_it(
    start, owner, contributor, project, settings
):
    with pytest.raises(PermissionDenied):
        start_run(contributor, project, "Go on", given=MINE)
    settings.AGENTWEAVER_REPOSITORY_ROOTS = []
    with pytest.raises(PermissionDenied):
        start_run(owner, project, "Go on", given=MINE)

    owner.is_superuser = True
    assert start_run(owner, project, "Go on", given=MINE).uncommitted_work == ""
    assert "no uncommitted work" in start_warnings(project, MINE)[0]


def test_a_pull_request_has_the_work_but_no_commit_that_was_never_pushed(
    connected, begin, github, checkout, owner
):
    checkout.commit({"private.txt": "Never pushed\n"})
    checkout.write({"mine.txt": "Mine\n"})
    remote = github.commit({"theirs.txt": "Newer\n"})

    run = review(owner, begin())

    pushed = github.bare.git("diff", "--name-only", remote, run.worktree_branch)
    assert (pushed.split(), status(checkout)) == (["hello.txt", "mine.txt"], ["?? mine.txt"])


@pytest.mark.parametrize("sender", ["checks", "reviewer"])
def test_work_that_no_agent_has_touched_can_be_sent_back_to_one(
    start, model, checkout, owner, project, sender
):
    configure(checkout, checks=["! grep Broken mine.txt"] if sender == "checks" else ["true"])
    checkout.write({"mine.txt": "Broken\n"})
    model.script(say("It looks fine."))
    mending = iter([write("mine.txt", "Mended\n")])
    model.respond_with(
        lambda r: next(mending, say("Done.")) if "write_file" in r.tools else agreeable(r)
    )

    run = work(start_run(owner, project, "Look it over", one_step(), given=MINE))
    if sender == "reviewer":
        review(owner, run, "request-changes", feedback="Mend it.")

    assert (review(owner, run).status, checkout.read("mine.txt")) == ("merged", "Mended\n")


def test_a_file_that_became_a_folder_lands(begin, checkout, owner):
    checkout.commit({"was_file": "A\n", "was_folder/a.txt": "A\n", "run.sh": "true\n"})
    checkout.git("rm", "--quiet", "-r", "was_folder")
    (checkout.path / "was_file").unlink()
    checkout.write({"was_file/a.txt": "B\n", "was_folder": "B\n"})
    (checkout.path / "run.sh").chmod(0o755)
    (checkout.path / "link").symlink_to("README.md")

    run = review(owner, begin("for f in was_file/a.txt was_folder run.sh; do echo C >> $f; done"))

    assert (run.status, status(checkout), checkout.read("was_folder")) == ("merged", [], "B\nC\n")
    assert checkout.git("ls-files", "--format=%(objectmode)", "link", "run.sh").split() == [
        "120000",
        "100755",
    ]


def test_filtered_files_are_stored_as_git_would(begin, checkout, owner):
    for direction in ("clean", "smudge"):
        checkout.git("config", f"filter.crypt.{direction}", "tr A-Za-z N-ZA-Mn-za-m")
    checkout.commit({".gitattributes": "*.cfg filter=crypt\n*.bat text eol=crlf\n"})
    checkout.write({"a.cfg": "Mine\n", "a.bat": "Mine\r\n"})

    run = review(owner, begin("echo More >> a.cfg; printf 'More\\r\\n' >> a.bat"))

    assert (run.status, status(checkout), checkout.read("a.cfg")) == ("merged", [], "Mine\nMore\n")
    assert checkout.git("cat-file", "blob", f"{run.uncommitted_work}:a.cfg") == "Zvar"


def test_it_lands_after_a_conflict_with_another_run(begin, propose, checkout, owner, model):
    checkout.write({"mine.txt": "Mine\n"})
    run = begin("echo More >> mine.txt; echo Ours > hello.txt")
    review(owner, propose("echo Theirs > hello.txt"))
    model.script(write("hello.txt", "Both\n"))

    assert review(owner, review(owner, run)).status == "merged"
    assert (checkout.read("mine.txt"), status(checkout)) == ("Mine\nMore\n", [])


@pytest.mark.parametrize("is_staged", [False, True])
def test_what_any_project_of_the_repository_copies_is_left_out(
    start, checkout, owner, project, is_staged
):
    checkout.commit({"billing/.agentweaver/settings.yml": "copy: [local.py]\n"})
    place = {"working_directory": project.working_directory, "folder": "billing"}
    Project.objects.create(name="Billing", origin="local", default_branch="trunk", **place)
    checkout.write({"billing/local.py": "PASSWORD = 'hunter2'\n", "a.txt": "A\n"})
    if is_staged:
        checkout.git("add", "--all")

    run = start_run(owner, project, "Go on", given=MINE)

    assert checkout.git("diff", "--name-only", *run.diff_range) == "a.txt"
    assert "hunter2" not in checkout.git("log", "--all", "--patch")


def test_a_token_that_is_only_staged_is_refused(start, checkout, owner, project):
    checkout.write({"app.py": f"KEY = 'ghp_{'a1' * 18}'\n"})
    checkout.git("add", "app.py")
    checkout.write({"app.py": "KEY = env('KEY')\n"})

    with pytest.raises(Refusal, match=r"secrets.*app\.py"):
        start_run(owner, project, "Go on", given=MINE)


@pytest.mark.parametrize("is_staged", [False, True])
def test_a_rename_to_a_name_that_is_left_out_is_no_deletion(
    start, checkout, owner, project, is_staged
):
    checkout.commit({"ca.pem": "Public\n", "old.txt": "Old\n"})
    (checkout.path / "ca.pem").rename(checkout.path / "root.pem")
    (checkout.path / "old.txt").unlink()
    if is_staged:
        checkout.git("add", "ca.pem", "root.pem", "old.txt")

    run = start_run(owner, project, "Go on", given=MINE)

    assert checkout.git("diff", "--name-only", *run.diff_range) == "old.txt"
