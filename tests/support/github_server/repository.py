"""What the stand-in's repository holds, and what people and CI do to it."""

import re
import subprocess
from collections import defaultdict
from datetime import UTC, datetime
from difflib import SequenceMatcher
from itertools import count

from tests.support.forges import HostedRepository
from tests.support.github_server.wire import invalid
from tests.support.repositories import Checkout

ACTIONS = {"id": 15368, "slug": "github-actions"}
SHARED = ("title", "body", "state", "labels", "updated_at")
"""Between a pull request and its issue."""


def now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


class Repository(HostedRepository):
    kind = "github"
    repository = "acme/notes"
    repository_id = 4200

    def __init__(self, url, root, source):
        self.url, self.api_base, self._scratch = url, f"{url}/api/v3", root
        self.bare = Checkout(root / "notes.git")
        source.git("clone", "--quiet", "--bare", ".", str(self.bare.path))
        self.default_branch = source.git("branch", "--show-current")
        self.archived = False
        self.permissions = {"acme": "admin", self.login: "write", "reviewer": "write"}
        self.permissions["stranger"] = "read"  # As anyone may, in a public repository.
        self.pulls, self.issues, self.logs = [], {}, {}
        self.lists = defaultdict(list)
        """By their paths in the API."""
        self._ids, self._last_change = count(1001), {}

    @property
    def address(self):
        return self.repository

    @property
    def page(self):
        return f"{self.url}/{self.repository}"

    @property
    def described(self):
        return {
            "id": self.repository_id,
            "full_name": self.repository,
            "html_url": self.page,
            "clone_url": f"{self.page}.git",
            "default_branch": self.default_branch,
            "archived": self.archived,
        }

    def grant(self, login, permission):
        self.permissions[login] = permission

    def commit(self, files, branch=None):
        """Someone else's commit. A new branch starts from the default one."""
        branch = branch or self.default_branch
        clone = self._clone_with(files, str(self.bare.path), branch)
        clone.git("push", "--quiet", str(self.bare.path), f"HEAD:refs/heads/{branch}")
        self.settle()
        return clone.head

    def settle(self):
        """Bring the pull requests up to date with what was pushed, or with what a test set."""
        ours = [p for p in self.pulls if p["state"] == "open" and not self._is_fork(p)]
        refs = self._refs() if ours else {}
        for pull in ours:
            tip = refs.get(f"refs/heads/{pull['head']['ref']}")
            if tip and tip != pull["head"]["sha"]:
                self._move_head(pull, tip)
        for pull in self.pulls:
            self.issues[pull["number"]].update({name: pull[name] for name in SHARED})

    def _is_fork(self, pull):
        return (pull["head"]["repo"] or {}).get("id") != self.repository_id

    def _move_head(self, pull, commit):
        number, pull["head"]["sha"] = pull["number"], commit
        ref = self.bare.path / f"refs/pull/{number}/head"
        ref.parent.mkdir(parents=True, exist_ok=True)
        ref.write_text(f"{commit}\n")  # Quicker than starting git.
        for comment in self.lists[f"pulls/{number}/comments"]:
            self._follow(comment, commit)
        self._change(number)

    def _follow(self, comment, commit):
        """A comment moves with its line, and is outdated once that is changed."""
        if comment["side"] == "RIGHT" and "line" in comment:
            versions = [self._lines(at, comment["path"]) for at in (comment["commit_id"], commit)]
            kept = SequenceMatcher(None, *versions, autojunk=False).get_matching_blocks()
            moved = {old + n + 1: new + n + 1 for old, new, size in kept for n in range(size)}
            if line := moved.get(comment.pop("line")):
                comment["line"] = line
        if "line" in comment:
            comment["commit_id"] = commit

    def _lines(self, commit, path):
        return self._try_git("show", f"{commit}:{path}").stdout.splitlines()

    def _try_git(self, *arguments):
        command = ["git", *arguments]
        return subprocess.run(command, cwd=self.bare.path, capture_output=True, text=True)

    def guard_workflows(self):
        """Refuse a push whose workflow files differ from the default branch's."""
        hook = self.bare.path / "hooks/update"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(
            '#!/bin/sh\n[ "$1" = "$(git symbolic-ref HEAD)" ] && exit\n'
            'git diff --quiet HEAD "$3" -- .github/workflows && exit\n'
            "echo 'refusing to allow a GitHub App to create or update workflow"
            " `.github/workflows/ci.yml` without `workflows` permission'\nexit 1\n"
        )
        hook.chmod(0o755)

    def delete_branch(self, branch):
        self.bare.git("branch", "--delete", "--force", branch)
        for pull in self.pulls:
            if (pull["state"], pull["head"]["label"]) == ("open", self._label_of(branch)):
                self.close(pull["number"])

    def tag(self, name):
        self.bare.git("tag", name, self.default_branch)

    def release(self, tag, draft=False):
        if not draft and f"refs/tags/{tag}" not in self._refs():
            self.tag(tag)
        release = {"id": next(self._ids), "tag_name": tag, "author": {"login": "reviewer"}}
        release |= {"draft": draft, "published_at": None if draft else now()}
        self.lists["releases"].insert(0, release)

    def _written(self, by, body):
        is_member = self.permissions.get(by) in ("admin", "write")
        return {
            "id": next(self._ids),
            "user": {"login": by},
            "author_association": "COLLABORATOR" if is_member else "NONE",
            "body": body,
        }

    def _pull(self, number):
        return next((pull for pull in self.pulls if pull["number"] == number), None)

    def _change(self, number, **fields):
        for each in filter(None, [self.issues[number], self._pull(number)]):
            each.update(fields, updated_at=now())
        self._last_change[number] = next(self._ids)

    def _record(self, number, event, by="reviewer", **more):
        entry = {"id": next(self._ids), "event": event, "actor": {"login": by}, "created_at": now()}
        self.lists[f"issues/{number}/events"].append(entry | more)

    def add_issue(self, title, body="", labels=(), comments=(), by="reporter"):
        number = len(self.issues) + 1
        self.issues[number] = self._written(by, body or None) | {
            "number": number,
            "title": title,
            "state": "open",
            "labels": [{"name": name} for name in labels],
            "html_url": f"{self.page}/issues/{number}",
            "created_at": now(),
        }
        self._change(number)
        for text in comments:
            self.say(number, text, "commenter")
        return self.issues[number]

    def open_issue(self, title, body="", by="stranger"):
        return self.add_issue(title, body, by=by)["number"]

    def label(self, number, name):
        self._change(number, labels=[*self.issues[number]["labels"], {"name": name}])
        self._record(number, "labeled", label={"name": name})

    def unlabel(self, number, name):
        self._change(number, labels=[x for x in self.issues[number]["labels"] if x["name"] != name])
        self._record(number, "unlabeled", label={"name": name})

    def close(self, number):
        self._change(number, state="closed")
        self._record(number, "closed")

    def reopen(self, number):
        self._change(number, state="open")
        self._record(number, "reopened")

    def say(self, number, text, by="reviewer"):
        comment = self._written(by, text) | {"created_at": now(), "updated_at": now()}
        comment["html_url"] = f"{self.issues[number]['html_url']}#issuecomment-{comment['id']}"
        comment["issue_url"] = f"{self.api_base}/repos/{self.repository}/issues/{number}"
        for path in (f"issues/{number}/comments", "issues/comments"):
            self.lists[path].append(comment)
        self._change(number)
        return comment

    def _label_of(self, branch):
        return f"{self.repository.partition('/')[0]}:{branch}"

    def open_pull(self, title, head, base, body="", draft=False, by=""):
        label, refs = self._label_of(head), self._refs()
        for name, branch in {"base": base, "head": head}.items():
            if f"refs/heads/{branch}" not in refs:
                raise invalid(field=name, code="invalid")
        if len(title) > 256:
            raise invalid(field="title", message="title is too long (maximum is 256 characters)")
        for pull in self.pulls:
            if (pull["state"], pull["head"]["label"], pull["base"]["ref"]) == ("open", label, base):
                raise invalid(message=f"A pull request already exists for {label}.")
        source = {"ref": head, "label": label, "sha": refs[f"refs/heads/{head}"]}
        issue = self.add_issue(title, body, by=by or self.login)
        target = {"ref": base, "sha": refs[f"refs/heads/{base}"]}
        return self._add_pull(issue, source | {"repo": self.described}, target, draft)

    def _add_pull(self, issue, head, base, draft=False):
        issue["html_url"] = f"{self.page}/pull/{issue['number']}"
        unmerged = {"merged": False, "merged_at": None, "merge_commit_sha": None}
        pull = {**issue, **unmerged, "draft": draft, "head": head, "base": base}
        issue["pull_request"] = {"html_url": issue["html_url"]}
        self.pulls.append(pull)
        self._move_head(pull, head["sha"])
        return pull

    def propose(self, files, branch="topic", title="Topic", from_fork=False):
        base = self.default_branch
        if not from_fork:
            self.commit(files, branch)
            return self.open_pull(title, branch, base, by="reviewer")["number"]
        issue = self.add_issue(title, by="stranger")
        clone = self._clone_with(files, str(self.bare.path), base)
        clone.git("push", "--quiet", str(self.bare.path), f"HEAD:refs/pull/{issue['number']}/head")
        fork = {"id": self.repository_id + 1000, "full_name": "stranger/notes"}
        head = {"ref": branch, "label": f"stranger:{branch}", "sha": clone.head, "repo": fork}
        return self._add_pull(issue, head, {"ref": base, "sha": self.tip(base)})["number"]

    def _base_of(self, pull):
        is_open = pull["state"] == "open"
        return f"refs/heads/{pull['base']['ref']}" if is_open else pull["base"]["sha"]

    def _diff(self, pull, *options, commit="", path="."):
        span = f"{self._base_of(pull)}...{commit or pull['head']['sha']}"
        return self.bare.git("diff", "--no-renames", *options, span, "--", path)

    def _excerpt(self, pull, commit, path, line, side):
        """Its hunk, down to the line. Only a line that the diff shows can be commented on."""
        hunk, at, other = [], 0, "+" if side == "LEFT" else "-"
        for text in self._diff(pull, commit=commit, path=path).splitlines():
            if starts := re.match(r"@@ -(\d+)\S* \+(\d+)", text):
                hunk, at = [text], int(starts[1 if side == "LEFT" else 2]) - 1
            elif hunk:
                hunk.append(text)
                if not text.startswith((other, "\\")) and (at := at + 1) == line:
                    return "\n".join(hunk)
        raise invalid(resource="PullRequestReviewComment", message="Line could not be resolved")

    def review(self, number, state, text="", comments=(), by="reviewer", commit=""):
        """A negative line is a removed one. A "pending" review is not submitted."""
        self.settle()
        pull, reviews = self._pull(number), self.lists[f"pulls/{number}/reviews"]
        commit = commit or pull["head"]["sha"]
        if any(each["state"] == "PENDING" and each["user"]["login"] == by for each in reviews):
            raise invalid(message="User can only have one pending review per pull request")
        if by == pull["user"]["login"] and state in ("approved", "changes_requested"):
            raise invalid(message="Can not approve or request changes on your own pull request")
        places = [self._place(pull, commit, path, line) for path, line, _ in comments]
        review = self._written(by, text) | {"state": state.upper(), "commit_id": commit}
        review["html_url"] = f"{pull['html_url']}#pullrequestreview-{review['id']}"
        reviews.append(review)
        for place, (*_, said) in zip(places, comments, strict=True):
            self._follow(self._comment_on_line(pull, review, place, said), pull["head"]["sha"])
        if state != "pending":
            review["submitted_at"] = now()
            self._change(number)
        return review["id"]

    def _place(self, pull, commit, path, line):
        line, side = abs(line), "RIGHT" if line > 0 else "LEFT"
        return {
            "path": path,
            "side": side,
            "subject_type": "line",
            "diff_hunk": self._excerpt(pull, commit, path, line, side),
            **dict.fromkeys(["line", "original_line"], line),
            **dict.fromkeys(["commit_id", "original_commit_id"], commit),
        }

    def _comment_on_line(self, pull, review, place, text):
        comment = place | self._written(review["user"]["login"], text)
        comment["html_url"] = f"{pull['html_url']}#discussion_r{comment['id']}"
        comment |= {"pull_request_review_id": review["id"], "created_at": now()}
        self.lists[f"pulls/{pull['number']}/comments"].append(comment)
        return comment

    def dismiss(self, number, review):
        [found] = [each for each in self.lists[f"pulls/{number}/reviews"] if each["id"] == review]
        found["state"] = "DISMISSED"
        self._record(number, "review_dismissed")
        self._change(number)

    def reply(self, number, path, line, text, by="reviewer"):
        comments = self.lists[f"pulls/{number}/comments"]
        first = next(each for each in comments if (each["path"], _line_of(each)) == (path, line))
        self._reply(number, first, text, by)

    def _reply(self, number, first, text, by):
        """A reply comes with a review of its own, which has no text."""
        self.review(number, "commented", by=by)
        review, place = self.lists[f"pulls/{number}/reviews"][-1], {"in_reply_to_id": first["id"]}
        return self._comment_on_line(self._pull(number), review, first | place, text)

    def report(self, commit, state, name="ci", description=""):
        statuses = self.lists[f"commits/{commit}/status"]
        status = {"context": name, "state": state, "description": description or None}
        status |= {"id": next(self._ids), "target_url": None, "updated_at": now()}
        statuses[:] = [*(each for each in statuses if each["context"] != name), status]

    def check_name(self, job):
        return job

    def fail_job(self, commit, name, log):
        self.run_job(commit, name, "failure", log)

    def run_job(self, commit, name, conclusion, log=""):
        """With no conclusion it is still running. A job has the id of its check run."""
        run = {"id": next(self._ids), "head_sha": commit, "event": "push"}
        self.lists["actions/runs"].insert(0, run | {"path": f".github/workflows/{name}.yml"})
        job = {"id": next(self._ids), "name": name, "head_sha": commit, "conclusion": conclusion}
        job["status"] = "completed" if conclusion else "in_progress"
        job["completed_at"] = now() if conclusion else None
        self.lists[f"actions/runs/{run['id']}/jobs"].append(job)
        check = job | {"app": ACTIONS, "output": dict.fromkeys(["title", "summary", "text"])}
        self.lists[f"commits/{commit}/check-runs"].insert(0, check)
        self.logs[str(job["id"])] = "".join(f"{now()} {line}\n" for line in log.splitlines())
        return check

    def merge(self, number, how="squash"):
        self.settle()
        pull, source = self._pull(number), str(self.bare.path)
        clone = self._clone(source, pull["base"]["ref"])
        before, head = clone.head, pull["head"]["sha"]
        clone.git("fetch", "--quiet", source, f"refs/pull/{number}/head")
        if how == "merge":
            clone.git("merge", "--no-ff", "--message", f"Merge pull request #{number}", head)
        elif how == "squash":
            clone.git("merge", "--squash", head)
            clone.git("commit", "--message", f"{pull['title']} (#{number})")
        else:  # GitHub's rebase always makes new commits.
            clone.git("-c", "user.name=GitHub", "rebase", "--force-rebase", before, head)
        clone.git("push", "--quiet", source, f"HEAD:refs/heads/{pull['base']['ref']}")
        pull["base"]["sha"] = before
        pull.update(merged=True, merged_at=now(), merge_commit_sha=clone.head)
        self._record(number, "merged")
        self.close(number)

    def numbers(self):
        return [pull["number"] for pull in self.pulls]

    def texts(self, number):
        item = self._pull(number) or self.issues[number]
        return item["title"], item["body"] or ""

    def comments_on(self, number):
        return [(c["user"]["login"], c["body"]) for c in self.lists[f"issues/{number}/comments"]]

    def _submitted(self, number):
        return [r for r in self.lists[f"pulls/{number}/reviews"] if r["state"] != "PENDING"]

    def line_comments_on(self, number):
        submitted = {review["id"] for review in self._submitted(number)}
        return [
            (each["user"]["login"], each["path"], _line_of(each), each["body"])
            for each in self.lists[f"pulls/{number}/comments"]
            if each["pull_request_review_id"] in submitted
        ]

    def reviews_on(self, number):
        return [(each["user"]["login"], each["body"]) for each in self._submitted(number)]


def _line_of(comment):
    return comment["original_line"] * (-1 if comment["side"] == "LEFT" else 1)
