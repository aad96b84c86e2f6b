"""What a member can do. The engine knows, and stands above this app, so a setting names it."""

from dataclasses import dataclass

from django.conf import settings
from django.utils.module_loading import import_string

from projects.squads.models import Member


@dataclass(frozen=True)
class Grant:
    name: str
    description: str


@dataclass(frozen=True)
class Duty:
    name: str
    tools: list[Grant]


@dataclass(frozen=True)
class Capabilities:
    duties: list[Duty]
    permissions: list[Grant]


def capabilities_of(member: Member) -> Capabilities:
    found: Capabilities = import_string(settings.SQUAD_CAPABILITIES)(member)
    return found
