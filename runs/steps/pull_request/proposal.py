"""What a pull request says and where it goes: a node's templates, filled in and checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import TextWrapper, indent

from projects.refusals import Refusal
from projects.repository.forge.models import Connection, connection_of
from projects.repository.forge.names import references_in
from projects.repository.git import Repository
from runs.agents.remembering.change import Change, unlanded_change
from runs.agents.remembering.reports import contained
from runs.checks.cautions.caution import Caution, Code, title_of
from runs.checks.gates.rounds import leftovers
from runs.engine.events import scrub
from runs.engine.pull_requests import pull_requests_behind
from runs.engine.routing.required_gates import current_proofs
from runs.landing.delivery.models import PullRequest
from runs.landing.delivery.template import template_at, without_comments
from runs.models import Run
from workflows.language import Node

# GitHub's own limits.
MAX_TITLE_CHARACTERS = 256
MAX_BODY_CHARACTERS = 65_536
MAX_SUMMARY_CHARACTERS = 20_000
MAX_CAUTION_CHARACTERS = 5000
CAUTIONS_SECTION = re.compile(r"(?:\r?\n){2}<!-- cautions -->.*?\n<!-- /cautions -->", re.DOTALL)
OTHER_RULES = "Its checks, setup or policies are not those that the run started with."
PROOFS_SECTION = re.compile(r"<!-- proofs -->.*?\n<!-- /proofs -->", re.DOTALL)


@dataclass(frozen=True)
class Proposal:
    title: str
    body: str
    base: str
    head: str
    draft: bool


def propose(
    run: Run, node: Node, cautions: Sequence[Caution], merged: PullRequest | None = None
) -> Proposal:
    change = unlanded_change(run, merged)
    values = {
        "run_id": str(run.pk),
        "worktree_branch": run.worktree_branch,
        "originating_branch": run.target_branch,
        "outcome_summary": _summary(change),
    }

    def fill(template: str) -> str:
        """In one pass, so that braces in a value stay as they are."""
        filled = re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template)
        return str(scrub(filled)).strip()

    base, head = _branches(run, node)
    title = fill(node.title) or scrub(change.message).partition("\n")[0]
    body = fill(node.body) or scrub(_default_body(run, change, values["outcome_summary"]))
    left = _issues(run, change, body) + _cautions(cautions)
    left += scrub(_leftovers(run))[:MAX_SUMMARY_CHARACTERS]
    return Proposal(
        title=" ".join(title.split())[:MAX_TITLE_CHARACTERS],
        body=body[: MAX_BODY_CHARACTERS - len(left)] + left,
        base=fill(node.base) or base,
        head=fill(node.head) or head,
        draft=node.draft,
    )


def _branches(run: Run, node: Node) -> tuple[str, str]:
    """For a step that names none. A push that the forge never confirmed may have a pull request."""
    last = None if node.base or node.head else pull_requests_behind(run).last()
    if last is None:
        return run.target_branch, run.worktree_branch
    return last.base, run.worktree_branch if last.number else last.head


def require_safe_branches(run: Run, connection: Connection, proposal: Proposal) -> None:
    repository = Repository(run.project.path)
    for name in (proposal.base, proposal.head):
        if not repository.is_branch_name(name):
            raise Refusal("invalid_branch", f'"{name[:100]}" is not the name of a branch.')
    shared = (
        proposal.base,
        connection.default_branch,
        run.target_branch,
        run.project.default_branch,
    )
    if proposal.head.lower() in map(str.lower, shared):
        raise Refusal(
            "head_is_protected",
            f"The head cannot be {proposal.head}: nothing is pushed to a base or default branch.",
        )


def _summary(change: Change) -> str:
    """The message without its subject, which is the title, and then the author's account."""
    body = change.message.partition("\n")[2].strip() if change.wording or change.written else ""
    text = "\n\n".join(filter(None, (body, change.notes))) or change.message
    text = text[:MAX_SUMMARY_CHARACTERS]
    # A reviewer's own words may mention people, and stay as they were written.
    wording = change.wording.text if change.wording and change.wording.review else ""
    own = wording.partition("\n")[2].strip()
    return own + contained(text.removeprefix(own)) if text.startswith(own) else contained(text)


def with_findings_of(new: str, old: str) -> str:
    """The text ``old``, with its proofs and cautions replaced by those in the text ``new``."""
    if proofs := PROOFS_SECTION.findall(new):
        old = PROOFS_SECTION.sub(lambda stale: proofs[-1], old)
    section = "".join(CAUTIONS_SECTION.findall(new)[-1:])
    rest = CAUTIONS_SECTION.sub("", old)
    return rest[: MAX_BODY_CHARACTERS - len(section)] + section


def _cautions(cautions: Sequence[Caution]) -> str:
    """Indented as code, so that a test's name mentions nobody and formats nothing."""
    code = TextWrapper(88, "    ", "    ", break_long_words=False, break_on_hyphens=False)
    text = ""
    for caution in cautions:
        # That one quotes commands, which may hold a password and need not be in the repository.
        said = OTHER_RULES if caution["code"] == Code.RULES_CHANGED else caution["message"]
        message = code.fill(said)[:MAX_CAUTION_CHARACTERS]
        text += f"### Caution: {title_of(caution)}\n\n{message}\n\n"
    return text and f"\n\n<!-- cautions -->\n{text}<!-- /cautions -->"


def _leftovers(run: Run) -> str:
    """Indented as code, so that an agent's words mention nobody and format nothing."""
    return "".join(
        f"\n\n### Findings left over from {proof.step.label}\n\n{indent(proof.note, '    ')}"
        for proof in leftovers(run)
    )


def _default_body(run: Run, change: Change, summary: str) -> str:
    proofs = current_proofs(run)
    gates = [f"- {proof}" for proof in proofs.values()]
    if "approval" not in proofs:
        gates.append("- No person has reviewed this change.")
    listed = [
        "---",
        "<!-- proofs -->",
        *gates,
        "",
        f"Agentweaver run `{run.pk}`",
        "<!-- /proofs -->",
    ]
    return "\n".join([_in_template(run, change, summary), "", *listed])


def _in_template(run: Run, change: Change, summary: str) -> str:
    """A template that no author filled in follows the summary as it is, with no box ticked."""
    template = template_at(run.project.path, run.base_commit)
    if template and (filled := without_comments(change.description)):
        return contained(filled[:MAX_SUMMARY_CHARACTERS])
    return f"{summary}\n\n{without_comments(template)}".strip()


def _issues(run: Run, change: Change, body: str) -> str:
    """The forge links them, and on merging closes those that the task was about."""
    connection = connection_of(run.project)
    tasks = "\n".join(each.task for each in change.runs)
    named = references_in(tasks, connection) if connection and not run.reverts_id else []
    return "".join(
        f"\n\n{'Closes' if issue.is_subject else 'Refs'} #{issue.number}"
        for issue in named
        if not (
            issue.is_pull or re.search(rf"(?im)^(closes|fixes|resolves) #{issue.number}$", body)
        )
    )
