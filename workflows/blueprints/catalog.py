"""The blueprints that a person can use: the five built-in ones, their own, and shared ones."""

from dataclasses import dataclass
from functools import cache
from typing import Self

from django.db.models import F, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse

from projects.people.accounts.models import User
from projects.squads.catalog import scenarios
from workflows.blueprints.definition import PROFILES, Definition, Seat
from workflows.blueprints.models import SavedBlueprint, Version

# Each casting scenario, with the sandbox profile and the workflows that make it a blueprint.
BUILT_IN = {
    "software-development": ("default", "software-delivery", "bug-fix"),
    "content-authoring": ("restricted", "content-authoring"),
    "product-management": ("restricted", "pm-discovery", "content-authoring"),
    "pm-and-software-development": ("default", "pm-discovery", "software-delivery", "bug-fix"),
    "ai-agent-engineering": ("default", "agent-evaluation", "software-delivery", "bug-fix"),
}


@dataclass(frozen=True)
class Blueprint:
    id: str
    """Empty for one that came with a request, and is in no catalog."""
    definition: Definition
    version: int = 1
    saved: SavedBlueprint | None = None

    @classmethod
    def of(cls, version: Version) -> Self:
        return cls(version.blueprint_id, version.definition, version.number, version.blueprint)

    def get_absolute_url(self) -> str:
        return reverse("blueprints:detail", args=[self.id])

    @property
    def is_latest(self) -> bool:
        return self.saved is None or self.saved.latest_number == self.version

    def is_editable_by(self, user: User) -> bool:
        return self.saved is not None and (user.is_superuser or self.saved.owner_id == user.pk)


@cache
def built_in_blueprints() -> dict[str, Blueprint]:
    blueprints = []
    for scenario_id, (profile, *workflow_ids) in BUILT_IN.items():
        scenario = scenarios()[scenario_id]
        definition = Definition(
            name=scenario.title,
            description=scenario.description,
            roster=tuple(map(Seat, scenario.role_ids)),
            workflow_ids=tuple(workflow_ids),
            sandbox=PROFILES[profile],
        )
        blueprints.append(Blueprint(f"blueprint-{scenario_id}", definition))
    return {blueprint.id: blueprint for blueprint in blueprints}


def list_blueprints(user: User) -> list[Blueprint]:
    saved = map(Blueprint.of, _latest_versions(user))
    by_name = sorted(saved, key=lambda blueprint: blueprint.definition.name.casefold())
    return [*built_in_blueprints().values(), *by_name]


def get_blueprint(user: User, blueprint_id: str, number: int | None = None) -> Blueprint:
    """The latest version, or the one with this number."""
    blueprint = built_in_blueprints().get(blueprint_id) or Blueprint.of(
        get_object_or_404(_latest_versions(user), blueprint=blueprint_id)
    )
    if number in (None, blueprint.version):
        return blueprint
    if version := history(user, blueprint).filter(number=number).first():
        return Blueprint.of(version)
    raise Http404


def history(user: User, blueprint: Blueprint) -> QuerySet[Version]:
    """An earlier version may hold what was taken out before sharing, so it is not shared."""
    if not blueprint.is_editable_by(user):
        return Version.objects.none()
    return Version.objects.filter(blueprint=blueprint.id).select_related("author").defer("content")


def _latest_versions(user: User) -> QuerySet[Version]:
    return Version.objects.filter(
        blueprint__in=SavedBlueprint.objects.accessible_to(user),
        number=F("blueprint__latest_number"),
    ).select_related("blueprint__owner")
