"""Memory, messages and plans know a member by name alone, so a name with a past is not reused."""

from projects.models import Project
from projects.slots import Slot
from projects.squads.models import name_key

names_on_record: Slot[[Project], set[str]] = Slot("names_on_record")


def keys_on_record(project: Project) -> set[str]:
    """The key of each name that has records, whether or not a member still bears it."""
    return set(map(name_key, names_on_record(project)))


def keys_of_the_departed(project: Project) -> set[str]:
    """Those of them that no member bears, such as a temporary agent's."""
    return keys_on_record(project) - {name_key(member.name) for member in project.members.all()}
