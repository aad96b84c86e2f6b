"""Which model an agent uses. Read at each call, so a change applies to runs under way."""

from collections.abc import Iterable
from typing import NamedTuple

from projects.llm.providers.selection import ModelSpec, choose_model, default_model_name, parse_name
from projects.models import Project
from projects.refusals import Refusal
from projects.squads.models import Member, Squad, Tier


class ModelChoice(NamedTuple):
    name: str
    source: str


def model_for(
    project: Project, member: Member | None, run_pin: str = "", *, drawn: str = "", tier: str = ""
) -> ModelChoice:
    """``drawn`` is the model that the workflow names. ``tier`` stands in for the member's own."""
    choices = [
        (run_pin.strip(), "the run's pin"),
        (project.model, "the project's pin"),
        (drawn.strip(), "the workflow's"),
    ]
    if member:
        tier = tier or member.tier
        tier_model = Squad.of(project).tier_models.get(tier, "")
        choices += [(member.model, "the member's own"), (tier_model, f"the {tier} tier")]
    for name, source in choices:
        if name:
            return ModelChoice(name, source)
    return ModelChoice(default_model_name(), "the site's default")


def higher_tiers(
    project: Project, member: Member, run_pin: str = "", *, drawn: str = ""
) -> list[tuple[str, str]]:
    """Each tier above the member's that brings another model, with that model. None under a pin."""
    if run_pin.strip() or project.model or drawn.strip() or member.model:
        return []
    mapped, higher = Squad.of(project).tier_models, []
    seen = {"", mapped.get(member.tier) or default_model_name()}
    for tier in Tier.values[Tier.values.index(member.tier) + 1 :]:
        if (name := mapped.get(tier, "")) not in seen:
            higher.append((tier, name))
            seen.add(name)
    return higher


def drafting_model(project: Project | None) -> ModelSpec:
    """The model that drafts a team or a workflow: the Coordinator's, or else the site's."""
    if project is None:
        return choose_model()
    coordinator = project.members.filter(is_built_in=True, role_id="coordinator").first()
    return choose_model(model_for(project, coordinator).name)


def require_models(
    project: Project, members: Iterable[Member], run_pin: str = "", *, drawn: str = ""
) -> None:
    """Refuse with ``no_model`` unless the model of each of these members can be called."""
    choices = (model_for(project, member, run_pin, drawn=drawn) for member in members)
    for name in dict.fromkeys(choice.name for choice in choices):
        choose_model(name)


def checked_model(name: str, field: str) -> str:
    """A well-formed name, or nothing. Its provider's key may be added later."""
    if not name.strip():
        return ""
    try:
        provider, model = parse_name(name.strip())
    except Refusal as refusal:
        raise Refusal("invalid_model", refusal.message, field=field) from None
    return f"{provider}:{model}"
