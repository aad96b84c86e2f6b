"""Who would take each step of a draft, as the squad stands."""

from django.utils.functional import cached_property

from projects.base.yaml.problems import quoted
from projects.models import Project
from projects.squads.binding import find_member, find_on_call, roles_on_call
from projects.squads.models import Member
from workflows.language import Node, Problem, Severity, Workflow
from workflows.library.requirements import STAFFED_TYPES, Staff

BUILT_IN_ROLES = {"rai": "rai", "coordinator-composed": "coordinator"}


class Staffing:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._found: dict[tuple[str, str], Member | None] = {}

    @cached_property
    def members(self) -> list[Member]:
        return list(self.project.members.assignable())

    @property
    def roles(self) -> list[tuple[str, str]]:
        held = {member.role_id: member.role_title for member in self.members}
        on_call = [(role.id, f"{role.title} (on call)") for role in roles_on_call(self.project)]
        return [*held.items(), *on_call]

    @property
    def names(self) -> list[tuple[str, str]]:
        return [(member.name, str(member)) for member in self.members]

    def named_by(self, node: Node) -> Member | None:
        """The member that the node asks for, if it asks for one and the squad has them."""
        key = node.agent, node.role_id
        if any(key) and key not in self._found:
            asked = {"agent": node.agent, "role": node.role_id}
            member = find_member(self.project, **asked)
            self._found[key] = member or find_on_call(self.project, **asked)
        return self._found.get(key)

    def member_for(self, node: Node) -> Member | None:
        """None for a step that no agent takes, that the squad cannot staff, or an open review."""
        if role_id := BUILT_IN_ROLES.get(node.runtime_kind):
            return self.project.members.filter(is_built_in=True, role_id=role_id).first()
        if node.type in STAFFED_TYPES and (node.agent or node.role_id):
            return self.named_by(node)
        if node.type == "prompt" and node.role.casefold() != "review":
            return next(iter(self.members), None)
        return self.named_by(node) if node.runtime_kind == "rubberduck" else None

    def warnings(self, workflow: Workflow) -> list[Problem]:
        return [
            Problem(
                Severity.WARNING,
                *node.origin.of("role" if node.role_id else "agent"),
                "role_missing",
                f"Nobody in the squad answers to {quoted(node.role_id or node.agent)}.",
                "Add such a member before a run, or choose another role.",
                node.id,
            )
            for node in Staff.of(self.project).unstaffed(workflow)
        ]
