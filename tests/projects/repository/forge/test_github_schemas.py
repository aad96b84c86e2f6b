"""The stand-in, and what we ask of it, are held to GitHub's own description of its API."""

import json
import os
from collections import defaultdict
from datetime import timedelta

import pytest
from django.utils import timezone
from jsonschema import ValidationError

from projects.repository.forge.actions import save_server
from projects.repository.forge.client import Client
from projects.repository.forge.connecting import establish, forge_of
from projects.repository.forge.interface import Forge, Place
from tests.support.github_server import app_key_pem
from tests.support.github_server.description import FILE, Description, part_for
from tests.support.github_server.server import API

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def description():
    if not FILE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Run `make install-github-schemas`")
    return Description()


class Noting:
    """Notes which of a forge's methods are used."""

    def __init__(self, forge):
        self.forge, self.used = forge, set()

    def __getattr__(self, name):
        self.used.add(name)
        return getattr(self.forge, name)


def tour(github, user):
    save_server(user, app_id=github.app_id, private_key=app_key_pem())
    as_app = forge_of(establish(user, "github", github.address, ""))
    as_app.verify()
    weak = forge_of(establish(user, "github", github.address, github.issue_token(checks=None)))
    ours = Noting(forge_of(establish(user, "github", github.address, github.token)))
    since = timezone.now() - timedelta(days=1)

    issue = github.open_issue("Crash")
    github.label(issue, "bug")
    github.say(issue, "Me too.")
    github.propose({"a": "a\n"}, from_fork=True)
    head = github.commit({"README.md": "# Journal\n", "logo.png": b"\0"}, "work")
    pull = ours.open_pull(title="Ours", body="Why.", base="trunk", head="work", draft=True)
    number = pull.number
    ours.edit_pull(pull, title="Better", body="")
    ours.post_comment(number, "Ready.")
    places = [Place("README.md", 1), Place("README.md", 1, "old")]
    ours.post_review(number, head, "Two things.", [(place, "This.") for place in places])
    ours.post_reply(ours.reviews(number)[0].comments[0], "Done.")
    github.dismiss(number, github.review(number, "changes_requested", "No."))
    github.review(number, "pending", "Unfinished.", by=github.login)
    head = github.commit({"README.md": "# Diary\n"}, "work")
    github.report(head, "failure", description="Too long.")
    github.fail_job(head, "tests", "Failed.")
    github.run_job(head, "lint", None)
    github.release("v1")
    github.release("v2", draft=True)

    ours.verify()
    ours.refresh()
    ours.require_spare_requests()
    ours.may_write("reviewer")
    ours.files(number, 10)
    ours.reviews(number)
    for check in [*ours.checks(head), *weak.checks(head)]:
        ours.log_of(check)
    ours.open_pulls()
    ours.pull(number)
    github.merge(number)
    ours.pulls_between("trunk", "work")
    for read in (ours.pull, ours.pull_ref, ours.commit_count):
        read(number)
    for each in (issue, number):
        ours.item(each)
        ours.comments(each)
        ours.activity(each, since)
    for read in (ours.items_changed, ours.comments_made, ours.releases):
        read(since)
    assert ours.used == Forge.__abstractmethods__


@pytest.fixture
def exchanges(github, description, monkeypatch):
    """Each request to the API, with its operation and the answer as it was sent."""
    found, answer = [], github.answer

    def noting(request):
        given = answer(request)
        if request.path.startswith(API):
            body = None if isinstance(given.body, bytes) else json.loads(json.dumps(given.body))
            operation = description.operation(request.method, request.path.removeprefix(API))
            found.append((operation, request, given.status, body))
        return given

    monkeypatch.setattr(github, "answer", noting)
    return found


def test_every_request_and_answer_is_as_github_describes(
    github, site_admin, description, exchanges
):
    tour(github, site_admin)
    for operation, request, status, body in exchanges:
        description.check_request(operation, request.query, json.loads(request.content or "null"))
        if status not in (304, 403) and (schema := description.answer_schema(operation, status)):
            description.check_answer(body, schema)
    assert len({operation["operationId"] for operation, *_ in exchanges}) == 28


def test_every_field_that_we_read_is_described_and_was_given(
    github, site_admin, description, exchanges, monkeypatch
):
    given, undescribed, optional = defaultdict(bool), set(), set()

    class Watched(dict):
        def __getitem__(self, name):
            if name not in self.schema.get("required", ()):
                optional.add(f"{self.title}.{name}")
            return self.get(name) if name in self else super().__getitem__(name)

        def get(self, name, default=None):
            given[name] |= name in self
            if name not in self.schema.get("properties", ()):
                undescribed.add(f"{self.title}.{name}")
            return super().get(name, default)

    def watched(value, schema, title):
        if not isinstance(value, list | dict):
            return value
        schema = part_for(value, schema)
        if isinstance(value, list):
            return [watched(each, schema["items"], title) for each in value]
        title = schema.get("title", title)
        fields = schema["properties"]
        found = Watched({n: watched(v, fields[n], f"{title}.{n}") for n, v in value.items()})
        found.schema, found.title = schema, title
        return found

    def read(client, answer):
        operation, _, status, _ = exchanges[-1]
        schema = description.answer_schema(operation, 200 if status == 304 else status)
        return watched(json.loads(answer.content), schema, operation["operationId"])

    monkeypatch.setattr(Client, "_json", read)
    tour(github, site_admin)
    assert [name for name, was_given in given.items() if not was_given] == []
    assert undescribed == {"Pull Request Simple.mergeable", "Job.output"}  # Each shares a reader.
    # The description does not promise these. Without one, the answer is refused as odd.
    assert optional == {"GitHub app.slug", "Issue.labels.name", "Pull Request Review.submitted_at"}


def test_the_check_itself_finds_what_is_wrong(description):
    operation = description.operation("GET", "/repos/acme/notes/pulls")
    schema = description.answer_schema(operation, 200)
    description.check_answer([{"number": 1, "body": None}], schema)
    for wrong in ({"mergeable": True}, {"title": None}, {"number": "1"}, {"head": {"name": "a"}}):
        with pytest.raises(ValidationError):
            description.check_answer([wrong], schema)
    for query in ({"sort": "recentupdate"}, {"limit": "5"}):
        with pytest.raises(ValidationError):
            description.check_request(operation, query, None)
    with pytest.raises(ValidationError, match="required"):
        description.check_request(description.operation("POST", "/repos/a/b/pulls"), {}, {})
