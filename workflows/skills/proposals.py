"""Agents propose skills and changes to them. Only a person's acceptance writes a file."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from projects.base.yaml import retyped
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from workflows.models import SkillProposal
from workflows.skills.actions import NO_FILE, require_valid, save_skill
from workflows.skills.document import Skill, read_skill
from workflows.skills.library import find_skill
from workflows.skills.permissions import Permission, permission_of

MAX_PER_RUN = 10
MAX_PENDING = 50
UNREADABLE = ("not_utf8", "too_large", "unreadable_file")
"""No diff could show what a proposal would take from such a file."""

Status = SkillProposal.Status


def version_of(skill: Skill | None) -> str:
    """Enough of the digest to tell what an agent has read, and short enough for it to repeat."""
    return skill.digest[-12:] if skill else NO_FILE


@transaction.atomic
def propose_skill(
    user: User,
    project: Project,
    skill_id: str,
    text: str,
    *,
    version: str,
    reason: str,
    author: str,
    run_id: UUID,
) -> SkillProposal:
    """Proposing the same again gives the first proposal, so a step may be replayed."""
    require_role(user, project, Role.CONTRIBUTOR)
    require_valid(skill_id, text)
    project.lock()
    proposals, skill = project.skill_proposals, find_skill(project, skill_id)
    if skill and any(error.code in UNREADABLE for error in skill.errors):
        message = f"A person must mend the skill {skill_id} first. {skill.errors[0].message}"
        raise Conflict("skill_unreadable", message)
    digest = skill.digest if skill else NO_FILE
    same = proposals.filter(skill_id=skill_id, text=text).exclude(status=Status.REPLACED)
    twins = same.filter(run_id=run_id) | same.filter(status=Status.PENDING, base_digest=digest)
    if twin := twins.first():
        return twin
    if version != version_of(skill):
        state = "has another version by now. Read it" if skill else "does not exist. Give none"
        state = state if version else "exists. Read it"
        raise Conflict("skill_changed", f"The skill {skill_id} {state}, and propose again.")
    if skill and skill.text.splitlines() == text.splitlines():
        raise Refusal("skill_unchanged", f"That is what {skill_id} says already.")
    own = proposals.filter(run_id=run_id)
    earlier = own.filter(skill_id=skill_id, author=author, status=Status.PENDING)
    earlier.update(status=Status.REPLACED)
    if own.count() >= MAX_PER_RUN:
        raise Conflict("too_many_proposals", f"A run can make {MAX_PER_RUN} proposals.")
    if proposals.filter(status=Status.PENDING).count() >= MAX_PENDING:
        raise Conflict("too_many_proposals", f"{MAX_PENDING} proposals already wait for a person.")
    return proposals.create(
        skill_id=skill_id,
        text=text,
        base_text=skill.text if skill else "",
        base_digest=digest,
        reason=reason,
        author=author,
        run_id=run_id,
    )


@transaction.atomic
def accept_proposal(
    user: User, proposal: SkillProposal, *, text: str | None = None, allow_tools: bool = False
) -> None:
    """Save the skill as it was proposed, or as ``text``, over the version that the agent read."""
    _hold_pending(user, proposal)
    project, skill_id = proposal.project, proposal.skill_id
    text = proposal.text if text is None else retyped(proposal.text, text)
    require_valid(skill_id, text)
    if is_outdated(proposal):
        message = f"{skill_id} has changed since this was proposed, and was left as it is."
        raise Conflict("skill_changed", message)
    if (widened := widenings(proposal, text)) and not allow_tools:
        message = " ".join([*widened, "Allow that, or edit the text."])
        raise Conflict("tools_widened", message, field="allow_tools")
    proposal.was_edited = text != proposal.text
    _resolve(user, proposal, Status.ACCEPTED)
    saved = retyped(proposal.base_text, text)
    save_skill(user, project, skill_id, saved, expected_digest=proposal.base_digest)


@transaction.atomic
def reject_proposal(user: User, proposal: SkillProposal) -> None:
    _hold_pending(user, proposal)
    _resolve(user, proposal, Status.REJECTED)


def is_outdated(proposal: SkillProposal) -> bool:
    skill = find_skill(proposal.project, proposal.skill_id)
    if proposal.is_new:
        return skill is not None
    return skill is None or skill.digest != proposal.base_digest


def widenings(proposal: SkillProposal, text: str) -> list[str]:
    """Each way in which some step could have more tools once the skill reads ``text``.

    A step keeps what any of its skills lists. So a skill's first list can widen too, and so can
    a tag, which brings a list to other steps or takes it from them.
    """
    old, new = (read_skill(proposal.skill_id, each.encode()) for each in (proposal.base_text, text))
    if new.allowed_tools is None:
        return [] if old.allowed_tools is None else ["It no longer limits the tools."]
    had = {permission_of(entry) for entry in old.allowed_tools or ()}
    added = [
        entry
        for entry in new.allowed_tools
        if (asked := permission_of(entry)) and not had & {asked, Permission(asked.tool)}
    ]
    found = [f"It newly allows {', '.join(added)}."] if added else []
    if old.allowed_tools is not None and (tags := sorted({*old.tags} ^ {*new.tags})):
        found.append(f"It changes the tools of steps that choose the tag {' or '.join(tags)}.")
    return found


def _hold_pending(user: User, proposal: SkillProposal) -> None:
    require_role(user, proposal.project, Role.CONTRIBUTOR)
    proposal.project.lock()
    proposal.refresh_from_db()
    if not proposal.is_pending:
        raise Conflict("proposal_resolved", f"This proposal was already {proposal.status}.")


def _resolve(user: User, proposal: SkillProposal, status: SkillProposal.Status) -> None:
    proposal.status, proposal.resolved_by, proposal.resolved_at = status, user, timezone.now()
    proposal.save()
    record(user, f"skill.proposal_{status}", proposal.project, proposal.skill_id)
