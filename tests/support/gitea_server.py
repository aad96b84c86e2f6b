"""A real Gitea on loopback, one for each test process. ``make install-gitea`` installs it.

``gitea`` is a fresh public repository there. ``connected_to_gitea`` connects ``project`` to it with
a token, to deliver by pull request.
"""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import httpx2
import pytest

from projects.repository.forge.actions import connect, set_delivery
from tests.support.forges import HostedRepository
from tests.support.repositories import Checkout

INSTALLED = Path(__file__).parents[2] / ".venv/gitea/bin"
ADMIN = "acme"
PASSWORD = "correct-horse"
SCOPES = ("write:repository", "write:issue", "read:user")
EVENTS = {"approved": "APPROVED", "changes_requested": "REQUEST_CHANGES", "commented": "COMMENT"}
SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[repository]
ROOT = {folder}/repositories
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
"""


def until(find, what, seconds=60):
    """Gitea does some of its work after it has answered."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"Gitea took too long over {what}."
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, program, folder):
        self.folder, self.program = folder, folder / "gitea"
        shutil.copy(program, self.program)  # Its user may be unable to enter the checkout.
        self.program.chmod(0o755)
        user = pwd.getpwuid(os.geteuid())
        variables = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self.as_its_user = {"env": variables}
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        if user.pw_uid == 0:  # It refuses to run as root.
            user = pwd.getpwnam("nobody")
            self.as_its_user |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        variables["USER"] = user.pw_name
        settings = folder / "app.ini"
        settings.write_text(SETTINGS.format(user=user.pw_name, folder=folder, port=port))
        for path in (folder, settings):
            os.chown(path, user.pw_uid, -1)
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)
        self._users, self._process = {ADMIN}, None

    def start(self):
        account = ["--username", ADMIN, "--password", PASSWORD, "--email", f"{ADMIN}@example.com"]
        for arguments in (["migrate"], ["admin", "user", "create", "--admin", *account]):
            assert self._run(*arguments).wait() == 0, self.log
        self._process = self._run("web")
        until(self._is_ready, "starting")

    def stop(self):
        self.http.close()
        if self._process:
            self._process.kill()
            self._process.wait()

    @property
    def log(self):
        return (self.folder / "output").read_text()[-4000:]

    def _run(self, *arguments):
        command = [self.program, "--config", self.folder / "app.ini", *arguments]
        with (self.folder / "output").open("a") as log:
            return subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, **self.as_its_user
            )

    def _is_ready(self):
        assert self._process.poll() is None, self.log
        with suppress(httpx2.TransportError):
            return self.http.get("/api/v1/version").is_success

    def send(self, method, path, by=ADMIN, **options):
        return self.http.request(
            method, f"/api/v1{path}", auth=(self.user(by), PASSWORD), **options
        )

    def call(self, method, path, by=ADMIN, **body):
        answer = self.send(method, path, by, json=body or None)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def user(self, login):
        """Made when first named."""
        if login not in self._users:
            account = {"username": login, "password": PASSWORD, "email": f"{login}@example.com"}
            self.call("POST", "/admin/users", **account, must_change_password=False)
            self._users.add(login)
        return login

    def issue_token(self, login, scopes=SCOPES):
        name = secrets.token_hex(8)
        return self.call("POST", f"/users/{login}/tokens", login, name=name, scopes=scopes)["sha1"]


class _Bare(Checkout):
    """Git trusts a repository only in its owner's hands."""

    def __init__(self, path, as_its_user):
        self.path, self._as_its_user = path, as_its_user

    def git(self, *args):
        options = {"capture_output": True, "text": True, **self._as_its_user}
        done = subprocess.run(["git", *args], cwd=self.path, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")


class Gitea(HostedRepository):
    kind = "gitea"

    def __init__(self, server, scratch, source, organisation=""):
        self.server, self._scratch, self.url = server, scratch, server.url
        self.default_branch = source.git("branch", "--show-current")
        self._tasks = {}
        name = f"notes-{secrets.token_hex(4)}"
        where = f"/orgs/{organisation}/repos" if organisation else "/user/repos"
        made = server.call("POST", where, name=name, default_branch=self.default_branch)
        self.repository, self.repository_id = made["full_name"], made["id"]
        self.address = self.page = made["html_url"]
        path = server.folder / f"repositories/{self.repository}.git"
        self.bare = _Bare(path, server.as_its_user)
        for login in (self.login, "reviewer"):
            self.grant(login, "write")
        server.user("stranger")
        self.token = server.issue_token(self.login)
        source.git("push", "--quiet", self._remote(), self.default_branch)
        until(lambda: not self.call("GET", "")["empty"], "the first push")

    def call(self, method, path, by=ADMIN, **body):
        return self.server.call(method, f"/repos/{self.repository}{path}", by, **body)

    def _all(self, path):
        found, page = [], 1
        while more := self.call("GET", f"{path}&limit=50&page={page}"):
            found, page = found + more, page + 1
        return found

    def _remote(self, by=ADMIN, repository=""):
        server = self.url.replace("//", f"//{by}:{PASSWORD}@")
        return f"{server}/{repository or self.repository}.git"

    def grant(self, login, permission):
        self.call("PUT", f"/collaborators/{self.server.user(login)}", permission=permission)

    def commit(self, files, branch=None):
        """Someone else's commit. A new branch starts from the default one."""
        branch = branch or self.default_branch
        clone = self._clone_with(files, self._remote(), branch)
        clone.git("push", "--quiet", self._remote("reviewer"), f"HEAD:refs/heads/{branch}")
        self.settle()
        return clone.head

    def settle(self):
        """Wait until the open pull requests have caught up with what was pushed."""
        ours = [
            (f"refs/pull/{pull['number']}/head", f"refs/heads/{pull['head']['ref']}")
            for pull in self._all("/pulls?state=open")
            if pull["head"]["repo_id"] == self.repository_id
        ]

        def is_settled():
            refs = self._refs()
            return all(refs.get(pull) == refs[head] for pull, head in ours if head in refs)

        until(is_settled, "a push")

    def delete_branch(self, branch):
        self.call("DELETE", f"/branches/{branch}", "reviewer")

    def tag(self, name):
        self.call("POST", "/tags", "reviewer", tag_name=name, target=self.default_branch)

    def release(self, tag, draft=False):
        fields = {"tag_name": tag, "name": tag, "target_commitish": self.default_branch}
        self.call("POST", "/releases", "reviewer", **fields, draft=draft)

    def open_issue(self, title, body="", by="stranger"):
        return self.call("POST", "/issues", by, title=title, body=body)["number"]

    def label(self, number, name):
        self.call("POST", f"/issues/{number}/labels", "reviewer", labels=[self._label(name)])

    def unlabel(self, number, name):
        self.call("DELETE", f"/issues/{number}/labels/{self._label(name)}", "reviewer")

    def _label(self, name):
        known = {label["name"]: label for label in self.call("GET", "/labels")}
        return (known.get(name) or self.call("POST", "/labels", name=name, color="#808080"))["id"]

    def close(self, number):
        self.call("PATCH", f"/issues/{number}", "reviewer", state="closed")

    def reopen(self, number):
        self.call("PATCH", f"/issues/{number}", "reviewer", state="open")

    def propose(self, files, branch="topic", title="Topic", from_fork=False):
        by, head = ("stranger", f"stranger:{branch}") if from_fork else ("reviewer", branch)
        if from_fork:
            clone = self._clone_with(files, self._remote(), self.default_branch)
            clone.git("push", "--quiet", self._remote(by, self._fork), f"HEAD:refs/heads/{branch}")
        else:
            self.commit(files, branch)
        fields = {"title": title, "head": head, "base": self.default_branch}
        return self.call("POST", "/pulls", by, **fields)["number"]

    @cached_property
    def _fork(self):
        name = self.repository.partition("/")[2]
        return self.call("POST", "/forks", "stranger", name=name)["full_name"]

    def say(self, number, text, by="reviewer"):
        self.call("POST", f"/issues/{number}/comments", by, body=text)

    def review(self, number, state, text="", comments=(), by="reviewer"):
        """A negative line is a removed one. A "pending" review is not submitted."""
        lines = [
            {"path": path, "new_position" if line > 0 else "old_position": abs(line), "body": said}
            for path, line, said in comments
        ]
        event = "PENDING" if state == "pending" else EVENTS[state]
        path = f"/pulls/{number}/reviews"
        return self.call("POST", path, by, event=event, body=text, comments=lines)["id"]

    def dismiss(self, number, review):
        self.call("POST", f"/pulls/{number}/reviews/{review}/dismissals", message="Out of date.")

    def reply(self, number, path, line, text, by="reviewer"):
        self.review(number, "commented", comments=[(path, line, text)], by=by)

    def report(self, commit, state, name="ci", description=""):
        fields = {"state": state, "context": name, "description": description}
        self.call("POST", f"/statuses/{commit}", "reviewer", **fields)

    def check_name(self, job):
        return f"CI / {job} (push)"

    def fail_job(self, commit, name, log):
        """Acts as a runner. The commit must have the workflow that ``add_job(name)`` makes."""

        def next_task():
            return self._as_runner("FetchTask", self._runner, tasksVersion=0).get("task")

        while (commit, name) not in self._tasks:  # Jobs are handed out oldest first.
            task = until(next_task, f"starting {name}. Was add_job called?", 20)
            self._tasks[task["context"]["sha"], task["context"]["job"]] = task
        task = self._tasks.pop((commit, name))
        now = datetime.now(UTC).isoformat()
        rows = [{"time": now, "content": line} for line in log.splitlines()]
        self._as_runner("UpdateLog", self._runner, taskId=task["id"], rows=rows, noMore=True)
        state = {"id": task["id"], "result": "RESULT_FAILURE", "stoppedAt": now}
        self._as_runner("UpdateTask", self._runner, state=state)

    @cached_property
    def _runner(self):
        token = self.call("POST", "/actions/runners/registration-token")["token"]
        made = self._as_runner("Register", {}, name="runner", token=token, labels=["stand-in"])
        return {f"x-runner-{name}": made["runner"][name] for name in ("uuid", "token")}

    def _as_runner(self, procedure, headers, **body):
        path = f"/api/actions/runner.v1.RunnerService/{procedure}"
        answer = self.server.http.post(path, json=body, headers=headers)
        assert answer.is_success, answer.text
        return answer.json()

    def merge(self, number, how="squash"):
        def is_merged():
            path = f"/repos/{self.repository}/pulls/{number}/merge"
            answer = self.server.send("POST", path, "reviewer", json={"Do": how})
            assert answer.is_success or "try again later" in answer.text, answer.text
            return answer.is_success

        self.settle()
        until(is_merged, "a merge", 20)

    def numbers(self):
        return sorted(pull["number"] for pull in self._all("/pulls?state=all"))

    def texts(self, number):
        issue = self.call("GET", f"/issues/{number}")
        return issue["title"], issue["body"]

    def comments_on(self, number):
        comments = self.call("GET", f"/issues/{number}/comments")
        return [(each["user"]["login"], each["body"]) for each in comments]

    def _submitted(self, number):
        return [r for r in self._all(f"/pulls/{number}/reviews?") if r["state"] in EVENTS.values()]

    def line_comments_on(self, number):
        comments = [
            comment
            for review in self._submitted(number)
            for comment in self.call("GET", f"/pulls/{number}/reviews/{review['id']}/comments")
        ]
        return [
            (c["user"]["login"], c["path"], c["position"] or -c["original_position"], c["body"])
            for c in sorted(comments, key=lambda comment: comment["id"])
        ]

    def reviews_on(self, number):
        return [(each["user"]["login"], each["body"]) for each in self._submitted(number)]


@pytest.fixture(scope="session")
def gitea_server():
    if not (program := shutil.which("gitea", path=INSTALLED) or shutil.which("gitea")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Run `make install-gitea`")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        server = Server(program, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture
def gitea(gitea_server, checkout, tmp_path_factory):
    """It starts as a copy of ``checkout``."""
    return Gitea(gitea_server, tmp_path_factory.mktemp("gitea"), checkout)


@pytest.fixture
def connected_to_gitea(gitea, project, owner, site_admin):
    connect(site_admin, project, repository=gitea.address, token=gitea.token, forge="gitea")
    return set_delivery(owner, project, delivery="pull_request")
