"""Making GitHub hold a commit and a pull request for it. Each call first looks at what is there,
so it may be repeated from any point."""

from typing import Any

from projects.refusals import Conflict
from projects.repository.github.client import Client, GitHubError, Unavailable
from projects.repository.github.models import Connection
from projects.repository.github.remote import Remote
from runs.landing.delivery.models import PullRequest
from runs.steps.pull_request.proposal import Proposal, with_cautions_of

RECENT_PULL_REQUESTS = 100


def publish(
    client: Client, connection: Connection, record: PullRequest, proposal: Proposal, *, reword: bool
) -> dict[str, Any]:
    """GitHub's description of the pull request. ``reword`` lets an open one's texts be replaced."""
    path = f"{connection.path}/pulls"
    known = pull_requests_for(client, connection, record)
    still_open = next((pull for pull in known if pull["state"] == "open"), None)
    # While this run was down, someone may have merged its pull request and deleted the branch.
    finished = pull_request_holding(known, record)
    if finished and not still_open:
        return finished

    _push(connection, record)
    if still_open is None:
        return _open(client, path, proposal)
    texts = {"title": still_open["title"], "body": still_open["body"] or ""}
    if reword:
        wanted = {"title": proposal.title, "body": proposal.body}
    else:  # The cautions are about the commit, so they never stay behind it.
        wanted = texts | {"body": with_cautions_of(proposal.body, texts["body"])}
    if wanted != texts:
        client.patch(f"{path}/{still_open['number']}", title=wanted["title"], body=wanted["body"])
    return still_open


def pull_requests_for(
    client: Client, connection: Connection, record: PullRequest
) -> list[dict[str, Any]]:
    """Those between the record's branches, open or closed."""
    path = f"{connection.path}/pulls"
    head = f"{connection.repository.partition('/')[0]}:{record.head}"
    return client.items(path, RECENT_PULL_REQUESTS, state="all", head=head, base=record.base)


def pull_request_holding(known: list[dict[str, Any]], record: PullRequest) -> dict[str, Any] | None:
    return next((pull for pull in known if pull["head"]["sha"] == record.commit), None)


def _push(connection: Connection, record: PullRequest) -> None:
    remote = Remote(connection)
    tip = remote.tip(record.head)
    if tip == record.commit:
        return
    pushed_here = PullRequest.objects.filter(
        head=record.head,
        delivery__run__project=connection.project,
        delivery__repository_id=connection.repository_id,
    )
    if tip and not pushed_here.filter(commit=tip).exists():
        raise Conflict(
            "head_has_other_commits",
            f"The branch {record.head} on GitHub holds commits that this project did not push, "
            "so it was left as it is.",
        )
    remote.push(record.commit, record.head, replacing=tip)


def _open(client: Client, path: str, proposal: Proposal) -> dict[str, Any]:
    try:
        opened: dict[str, Any] = client.post(path, **vars(proposal))
    except GitHubError as error:
        if error.http_status == 422 and "already exists" in error.message:
            raise Unavailable(error.message) from None  # The next try will find it in the list.
        raise
    return opened
