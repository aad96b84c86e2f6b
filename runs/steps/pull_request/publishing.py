"""Making the forge hold a commit and a pull request for it. Each call first looks at what is
there, so it may be repeated from any point."""

from dataclasses import asdict

from projects.refusals import Conflict
from projects.repository.forge.errors import ForgeError, Unavailable
from projects.repository.forge.interface import Forge, Pull
from projects.repository.forge.models import Connection
from projects.repository.forge.remote import Remote
from runs.landing.delivery.models import PullRequest
from runs.steps.pull_request.proposal import Proposal, with_findings_of


def publish(
    forge: Forge, known: list[Pull], record: PullRequest, proposal: Proposal, *, reword: bool
) -> Pull:
    """``known`` are those between its branches. ``reword`` lets an open one's texts be replaced."""
    still_open = next((pull for pull in known if pull.state == "open"), None)
    # While this run was down, someone may have merged its pull request and deleted the branch.
    finished = pull_request_holding(known, record)
    if finished and not still_open:
        return finished

    _push(forge.connection, record, known)
    if still_open is None:
        return _open(forge, proposal)
    title, body = proposal.title, proposal.body
    if not reword:  # The proofs and cautions are about the commit, so they never stay behind it.
        title, body = still_open.title, with_findings_of(proposal.body, still_open.body)
    if (title, body) != (still_open.title, still_open.body):
        forge.edit_pull(still_open, title=title, body=body)
    return still_open


def pull_request_holding(known: list[Pull], record: PullRequest) -> Pull | None:
    return next((pull for pull in known if pull.head_commit == record.commit), None)


def is_pushed(connection: Connection, record: PullRequest) -> bool:
    """Someone may have pushed on top of it since."""
    remote = Remote(connection)
    tip = remote.fetch(record.head)
    return tip is not None and remote.repository.is_ancestor(record.commit, tip)


def _push(connection: Connection, record: PullRequest, known: list[Pull]) -> None:
    remote = Remote(connection)
    tip = remote.tip(record.head)
    if tip == record.commit:
        return
    if record.added_to and tip == record.added_to:
        _move(remote, record, tip)
    elif tip and is_pushed(connection, record):
        return
    elif record.added_to:
        raise _overtaken(record)
    elif tip is None or _may_replace(connection, record.head, tip, known):
        _move(remote, record, tip)
    else:
        raise Conflict(
            "head_has_other_commits",
            f"The branch {record.head} on {connection.forge_name} holds commits that this project "
            "did not push, so it was left as it is.",
        )


def _move(remote: Remote, record: PullRequest, tip: str | None) -> None:
    try:
        remote.push(record.commit, record.head, replacing=tip)
    except ForgeError as error:
        if "stale info" in error.message or "cannot lock ref" in error.message:
            raise _overtaken(record) from None
        raise


def _overtaken(record: PullRequest) -> Unavailable:
    return Unavailable(f"Someone pushed to {record.head} at the same moment.")


def _may_replace(connection: Connection, head: str, tip: str, known: list[Pull]) -> bool:
    """Whether the branch is one of ours, with nothing of anyone else's that has not been merged."""
    ours = PullRequest.objects.to(connection).filter(
        head=head, delivery__run__project=connection.project
    )
    below = dict(ours.values_list("commit", "added_to"))
    if below and any(pull.state == "merged" and pull.head_commit == tip for pull in known):
        return True
    while tip in below:
        tip = below.pop(tip)
    return not tip


def _open(forge: Forge, proposal: Proposal) -> Pull:
    return forge.open_pull(**asdict(proposal))
