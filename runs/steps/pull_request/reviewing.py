"""An agent reviews someone's pull request, and one review is posted.

Its code is read from git's objects, and is never checked out, set up or run. So a fork can bring
no script, hook or setting into play, and there is no credential for it to find.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from projects.base.connections import release_connection
from projects.repository.forge.connecting import forge_of
from projects.repository.forge.errors import ForgeError, Unavailable, unless_answered
from projects.repository.forge.interface import Forge, Place
from projects.repository.forge.items import read_item
from projects.repository.forge.remote import Remote
from projects.repository.forge.signing import is_posted, signed
from runs.agents.assignment import member_for
from runs.agents.briefs.brief import Output
from runs.agents.briefs.briefing import brief
from runs.agents.conversing import converse
from runs.agents.remembering.reports import closing_only, contained
from runs.agents.tools import files
from runs.agents.tools.conversation import ReadOutput
from runs.agents.tools.proposed import PROPOSED, ReadProposedFile
from runs.checks.commands.approval import is_allowed_in_advance
from runs.checks.commands.environment import check_out
from runs.engine.context import Result, StepContext
from runs.engine.events import scrub
from runs.engine.exits import StepFailed
from runs.engine.pull_requests import delivery_of, number_to_review
from runs.guardrails.screening import Screen
from runs.models import PendingRequest, Step
from runs.steps.pull_request.reaching import reaching_forge
from runs.wording import excerpt
from runs.workspace.changes import Hunk, hunks_by_file

SHOWN_CHARACTERS = 80_000
DISCUSSION_CHARACTERS = 16_000
MAX_PATHS = 300
MAX_BODY_CHARACTERS = 60_000
TOOLS = (*files.READING, ReadOutput, ReadProposedFile)

Diff = dict[str, list[Hunk] | None]
Remark = tuple[Place, str]


class LineComment(BaseModel):
    path: str = Field(max_length=1000, description="As the diff names it")
    line: int = Field(ge=1, description="Its number in the diff")
    text: str = Field(min_length=1, max_length=4000)


class Findings(Output):
    """Give your review. It is posted as it is."""

    tool_name: ClassVar[str] = "submit_review"

    summary: str = Field(min_length=1, max_length=8000)
    comments: list[LineComment] = Field(default_factory=list, max_length=30)


def perform(context: StepContext) -> Result:
    delivery = delivery_of(context.run)
    check_out(context)
    with reaching_forge(context, delivery) as connection:
        pull = context.journal.once(PROPOSED, lambda: _read(context, forge_of(connection)))
    repository = context.bench.repository
    diff = hunks_by_file(repository, pull["base"], pull["commit"], SHOWN_CHARACTERS)
    body, remarks = _as_review(context, _ask(context, pull, diff), diff)
    whole, name = _in_one_text(body, remarks), f"{connection}#{pull['number']}"
    if not pull["is_trusted"] and not _may_post(context, name, whole):
        return Result(output=f"The review of {name} was not posted.", status=Step.Status.SKIPPED)
    with reaching_forge(context, delivery) as connection:
        context.lease.raise_if_stopped()
        url = _post(
            forge_of(connection), pull, body, remarks, f"{context.run.pk}:{context.step.pk}"
        )
    context.announce("pull_request.reviewed", number=pull["number"], url=url)
    return Result(output=f"Reviewed {name}: <{url}>\n\n{whole}")


def _read(context: StepContext, forge: Forge) -> dict[str, Any]:
    connection, remote = forge.connection, Remote(forge.connection)
    number = number_to_review(context.run)
    release_connection()
    if not (item := forge.item(number)).is_pull:
        raise StepFailed("not_a_pull_request", f"{connection}#{number} is an issue.")
    pull = forge.pull(number)
    if pull.state != "open":
        raise StepFailed("pull_request_closed", f"{connection}#{number} is no longer open.")
    commit, tip = remote.fetch_pull(number, forge.pull_ref(number)), remote.fetch(pull.base)
    base = commit and tip and remote.repository.git.optional("merge-base", commit, tip)
    if not (commit and base):
        message = f"{connection}#{number} has no history in common with its base."
        raise StepFailed("pull_request_unreadable", message)
    checks = []
    with unless_answered(403):
        checks = [f"{check.name}: {check.state}" for check in forge.checks(commit)]

    @cache
    def is_member(login: str) -> bool:
        try:
            return login == connection.login or forge.may_write(login)
        except Unavailable:
            raise
        except ForgeError:
            return False

    # What a stranger wrote reaches the agent only where a person will read the review first.
    is_trusted = not pull.is_fork and is_member(item.author)
    said = read_item(
        connection, number, with_files=False, is_heard=lambda who: not is_trusted or is_member(who)
    )
    discussion = excerpt(said, DISCUSSION_CHARACTERS)
    facts = {"number": number, "commit": commit, "base": base, "is_trusted": is_trusted}
    return facts | {"discussion": scrub(discussion), "checks": scrub(checks[:50])}


def _ask(context: StepContext, pull: dict[str, Any], diff: Diff) -> Findings:
    shown, left_out, room = [], [], SHOWN_CHARACTERS
    for path, hunks in diff.items():
        if hunks is not None and len(text := _numbered(path, hunks)) <= room:
            shown.append(text)
            room -= len(text)
        else:
            left_out.append(path)
    member = member_for(context.run, context.node)
    facts = {"pull": pull, "diff": "\n\n".join(shown), "left_out": left_out[:MAX_PATHS]}
    told = brief(
        context, member, "pull_request/review", TOOLS, Findings, is_kept_in_run=False, **facts
    )
    return Findings.model_validate_json(converse(context, told))


def _numbered(path: str, hunks: Sequence[Hunk]) -> str:
    """A model cannot count lines from a hunk's header."""
    signs, rows = {"added": "+", "removed": "-", "context": " "}, [f"### {path}"]
    for hunk in hunks:
        rows.append(f"@@{hunk.header.split('@@', 2)[2]}")
        rows += [f"{line.new_number or ''}\t{signs[line.kind]}{line.text}" for line in hunk.lines]
    return "\n".join(rows if hunks else [*rows, "(No line of text has changed.)"])


def _as_review(context: StepContext, findings: Findings, diff: Diff) -> tuple[str, list[Remark]]:
    """A forge takes comments only on the lines of the diff. Any other goes into the text."""

    def public(text: str) -> str:
        return contained(closing_only("", scrub(Screen(context).shown(text))))

    inside: list[Remark] = []
    outside: list[Remark] = []
    for each in findings.comments:
        lines = {line.new_number for hunk in diff.get(each.path) or () for line in hunk.lines}
        remark = Place(scrub(each.path), each.line), public(each.text)
        (inside if each.line in lines else outside).append(remark)
    return _in_one_text(public(findings.summary), outside), inside


def _in_one_text(body: str, remarks: Sequence[Remark]) -> str:
    named = ((" ".join(at.path.replace("`", "'").split()), at.line, text) for at, text in remarks)
    return "\n\n".join(
        [body, *(f"**`{path}`, line {line}**\n\n{text}" for path, line, text in named)]
    )


def _may_post(context: StepContext, name: str, text: str) -> bool:
    message = f"{name} comes from a fork or an outsider, whose text has shaped this review."
    if is_allowed_in_advance(context, message):
        return True
    kind = PendingRequest.Kind.TOOL_APPROVAL
    return bool(context.ask("post", kind, message, command=text, is_post=True).answer["approved"])


def _post(forge: Forge, pull: dict[str, Any], body: str, remarks: list[Remark], key: str) -> str:
    """Returns the pull request's address. After a crash, the review may be there already."""
    number, login = pull["number"], forge.connection.login

    def post(text: str, on_lines: list[Remark]) -> None:
        text = f"{text[:MAX_BODY_CHARACTERS]}\n\n<sub>Written by an Agentweaver agent.</sub>"
        comments = [(at, signed(said, key)) for at, said in on_lines]
        forge.post_review(number, pull["commit"], signed(text, key), comments)

    if not is_posted(key, login, forge.reviews(number)):
        try:
            post(body, remarks)
        except ForgeError as error:
            if error.http_status != 422 or not remarks:
                raise
            post(_in_one_text(body, remarks), [])  # The forge's diff has other lines than git's.
    return forge.connection.page_of(number, is_pull=True)
