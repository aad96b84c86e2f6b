"""What a pull request says and where it goes: a node's templates, filled in and checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from textwrap import TextWrapper, indent

from projects.refusals import Refusal
from projects.repository.git import Repository
from projects.repository.github.models import Connection
from runs.agents.remembering.change import Change, unlanded_change
from runs.agents.remembering.reports import contained
from runs.checks.cautions.caution import Caution, title_of
from runs.checks.gates.rounds import leftovers
from runs.engine.events import scrub
from runs.engine.routing.required_gates import current_proofs
from runs.landing.delivery.models import PullRequest, PullRequestQuerySet
from runs.models import Run
from workflows.language import Node

# GitHub's own limits.
MAX_TITLE_CHARACTERS = 256
MAX_BODY_CHARACTERS = 65_536
MAX_SUMMARY_CHARACTERS = 20_000
MAX_CAUTION_CHARACTERS = 5000
CAUTIONS_SECTION = re.compile(r"(?:\r?\n){2}<!-- cautions -->.*?\n<!-- /cautions -->", re.DOTALL)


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

    # A step that names no branches goes on with the pull request that the run already has.
    earlier = None if node.base or node.head else pull_requests_behind(run).last()
    title = fill(node.title) or scrub(change.message).partition("\n")[0]
    body = fill(node.body) or scrub(_default_body(run, values["outcome_summary"]))
    left = _cautions(cautions) + scrub(_leftovers(run))[:MAX_SUMMARY_CHARACTERS]
    return Proposal(
        title=" ".join(title.split())[:MAX_TITLE_CHARACTERS],
        body=body[: MAX_BODY_CHARACTERS - len(left)] + left,
        base=earlier.base if earlier else fill(node.base) or run.target_branch,
        head=earlier.head if earlier else fill(node.head) or run.worktree_branch,
        draft=node.draft,
    )


def pull_requests_behind(run: Run) -> PullRequestQuerySet:
    """A follow-up that took over a run's files takes over its pull request too. A fork does not."""
    runs = []
    for each in (run, *takewhile(lambda other: other.has_unlanded_changes, run.earlier_runs())):
        runs.append(each.pk)
        if each.forked_from_id:
            break
    return PullRequest.objects.filter(delivery__in=runs)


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


def with_cautions_of(new: str, old: str) -> str:
    """The text ``old``, with its cautions replaced by those in the text ``new``."""
    section = "".join(CAUTIONS_SECTION.findall(new)[-1:])
    rest = CAUTIONS_SECTION.sub("", old)
    return rest[: MAX_BODY_CHARACTERS - len(section)] + section


def _cautions(cautions: Sequence[Caution]) -> str:
    """Indented as code, so that a test's name mentions nobody and formats nothing."""
    code = TextWrapper(88, "    ", "    ", break_long_words=False, break_on_hyphens=False)
    text = ""
    for caution in cautions:
        message = code.fill(caution["message"])[:MAX_CAUTION_CHARACTERS]
        text += f"### Caution: {title_of(caution)}\n\n{message}\n\n"
    return text and f"\n\n<!-- cautions -->\n{text}<!-- /cautions -->"


def _leftovers(run: Run) -> str:
    """Indented as code, so that an agent's words mention nobody and format nothing."""
    return "".join(
        f"\n\n### Findings left over from {proof.step.label}\n\n{indent(proof.note, '    ')}"
        for proof in leftovers(run)
    )


def _default_body(run: Run, summary: str) -> str:
    proofs = current_proofs(run)
    gates = [f"- {proof}" for proof in proofs.values()]
    if "approval" not in proofs:
        gates.append("- No person has reviewed this change.")
    return "\n".join([summary, "", "---", *gates, "", f"Agentweaver run `{run.pk}`"])
