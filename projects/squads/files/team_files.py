"""The team as Markdown under ``.squad/``."""

import re

from projects.models import Project
from projects.repository.mirror import writing
from projects.squads.models import Squad

COLLECTION = "team"
TEAM_PATH = ".squad/team.md"
COLUMNS = ("Name", "Role", "Charter", "Status", "Role id", "Tier")


def refresh(project: Project) -> None:
    writing.refresh(project, COLLECTION, render)


def render(project: Project) -> dict[str, str]:
    if not Squad.of(project).is_customised:  # Adopting a repository must leave it clean.
        return {}
    members = list(project.members.all())
    rows = [
        (
            _literal(member.name),
            _literal(member.role_title),
            f"`{member.charter_path}`",
            member.get_status_display(),
            _literal(member.role_id),
            member.tier,
        )
        for member in members
    ]
    lines = [
        "# Team",
        "",
        "A copy of the Team page in Agentweaver. Edits here do not reach the agents.",
        "",
        "## Members",
        "",
        *(f"| {' | '.join(row)} |" for row in [COLUMNS, ("---",) * len(COLUMNS), *rows]),
        "",
        "## Project Context",
        "",
        f"- **Project:** {_literal(project.name)}",
    ]
    charters = {member.charter_path: member.charter.rstrip("\n") + "\n" for member in members}
    return {TEAM_PATH: "\n".join(lines) + "\n", **charters}


def _literal(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", text)
