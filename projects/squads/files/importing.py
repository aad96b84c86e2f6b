"""Reading the team that a repository brings in ``.squad/``. Anyone may have written it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.dispatch import Signal
from django.template.defaultfilters import pluralize
from django.utils.text import slugify

from projects.base.slots import Slot
from projects.models import Project
from projects.refusals import Refusal, Unprocessable
from projects.repository.mirror.paths import Unusable, locate, read_bytes
from projects.squads import catalog, seating
from projects.squads.definitions import RoleDefinition, checked_charter
from projects.squads.files.roster_table import Row, member_rows, roles_of
from projects.squads.files.team_files import TEAM_PATH
from projects.squads.models import MAX_CHARTER_LENGTH, MAX_MEMBERS, Proposal, Squad, name_key
from projects.squads.seating import Seat, keys_of_the_departed

MAX_BYTES = 64 * 1024
MAX_CHARTER_BYTES = 1024 * 1024
MAX_NAMED = 20
AGENTS = ".squad/agents"
GONE = re.compile(r"retired|inactive|alumn|removed|\bformer", re.IGNORECASE)
# Built-in members elsewhere, whose work the platform does here.
PLATFORM_TITLES = {"session-logger", "work-monitor", "rai-reviewer", "coding-agent"}
NOT_TAKEN = ("decisions.md", "routing.md", "ceremonies.md", "identity/*.md", "agents/*/history.md")

survey_notes: Slot[[Project], tuple[int, Mapping[str, str]]] = Slot("survey_notes")
"""How many new notes the inbox folder holds, and why each of the others cannot be read."""
roster_confirmed = Signal()
"""Sent with ``user`` and ``project``, so that the notes follow their authors."""


def is_on_offer(project: Project) -> bool:
    """Whether the repository has a roster that nobody has looked at or cast a team in place of."""
    return (
        not Squad.of(project).is_customised
        and not project.casting_proposals.filter(mode=Proposal.Mode.IMPORT).exists()
        and project.is_available
        and (project.folder_path / TEAM_PATH).is_file()
    )


def read_roster(project: Project) -> tuple[list[Seat], list[str]]:
    """The active members, and a warning for each thing that could not be taken as written."""
    text = _read(project, TEAM_PATH, MAX_BYTES)
    if text is None:
        raise Unprocessable("roster_missing", f"The repository has no {TEAM_PATH}.")
    listed: dict[str, Row] = {}
    for row in member_rows(text):  # A later table may list the same people, with their models.
        listed.setdefault(name_key(_name(row)) or row["name"], row)
    rows, warnings = _working_members(list(listed.values()))
    if len(rows) > MAX_MEMBERS:
        raise Unprocessable("invalid_roster", f"{TEAM_PATH} lists over {MAX_MEMBERS} members.")
    taken = {name_key(m.name) for m in project.members.all() if m.is_built_in or not m.is_active}
    taken |= keys_of_the_departed(project)
    charters, seats = _charter_paths(project), []
    for row, role in zip(rows, roles_of(rows), strict=True):
        try:
            role = _with_charter(project, row, role.checked(), charters, warnings)
        except Refusal as refusal:
            warnings.append(f"{row['name'][:80]} is left out. {refusal.message}")
            continue
        try:
            name = seating.checked_name(_name(row))
        except Refusal:
            name = ""
        if not name or name_key(name) in taken:
            why = "is taken" if name else "cannot be used"
            warnings.append(f"The name {row['name'][:80]} {why}, so this member gets another.")
            name = ""
        if role.title != row["role"]:
            warnings.append(f'{row["name"][:80]} has the title "{role.title}". Change it below.')
        seats.append(Seat(role, name))
    if not seats:
        message = f"{TEAM_PATH} lists no active member in a table with Name and Role columns."
        raise Unprocessable("invalid_roster", " ".join([message, *warnings]))
    known = {*listed, *map(_folder_key, listed.values()), *catalog.roles()}
    if unlisted := [path for key, path in charters.items() if key not in known]:
        warnings.append(
            f"These charters have no row in {TEAM_PATH}, so nobody gets them: {_list(unlisted)}. "
            "Add the rows, and import the team again."
        )
    return seats, warnings


def read_the_rest(project: Project) -> tuple[str, list[str]]:
    """What arrives beside the roster, and a warning for each thing that does not."""
    count, problems = survey_notes(project)
    arriving = (
        f"Confirming also files {count} note{pluralize(count)} from `.squad/decisions/inbox/` "
        "in Team Memory, for you to accept or reject."
    )
    warnings = [f"{path} is not taken. {why}" for path, why in problems.items()][:MAX_NAMED]
    if problems:
        warnings.append(
            f"Mend {len(problems)} note{pluralize(len(problems))} in the repository, "
            "and then press Import inbox in Team Memory."
        )
    ours = {*project.mirrored_files.exclude(digest="").values_list("path", flat=True)}
    if left := [each for each in NOT_TAKEN if {*_matching(project, f".squad/{each}")} - ours]:
        warnings.append(
            f"These stay in .squad/, and do not enter the agents' memory: {_list(left)}. "
            "Copy what they must know into a charter below, or into Team Memory."
        )
    return arriving if count else "", warnings


def _working_members(rows: list[Row]) -> tuple[list[Row], list[str]]:
    built_ins = catalog.roles().keys() - catalog.castable_roles().keys()
    working: list[Row] = []
    left_out: dict[str, list[str]] = {}
    for row in rows:
        title = slugify(row["role"])
        if {title, name_key(_name(row))} & built_ins:
            continue
        if GONE.search(f"{row['#']} {row.get('status', '')}"):
            left_out.setdefault("they are no longer active", []).append(row["name"])
        elif "human" in row["#"].casefold():
            left_out.setdefault("they are people, whom you can invite", []).append(row["name"])
        elif title in PLATFORM_TITLES:
            left_out.setdefault("Agentweaver does their work itself", []).append(row["name"])
        else:
            working.append(row)
    return working, [f"Left out, as {why}: {_list(names)}." for why, names in left_out.items()]


def _name(row: Row) -> str:
    """Without an emoji beside it, or a remark in brackets."""
    return re.sub(r"^\W+|\s+\(.*|[^\w.']+$", "", row["name"][:200])


def _folder_key(row: Row) -> str:
    """The Charter column may name a member's folder, and nothing else in the repository."""
    named = re.search(r"agents/([\w. -]+)/charter\.md", row.get("charter", ""))
    return name_key(named[1] if named else _name(row))


def _charter_paths(project: Project) -> dict[str, str]:
    paths = _matching(project, f"{AGENTS}/*/charter.md")
    return {name_key(path.split("/")[2]): path for path in paths}


def _with_charter(
    project: Project, row: Row, role: RoleDefinition, paths: dict[str, str], warnings: list[str]
) -> RoleDefinition:
    name, key = row["name"][:80], _folder_key(row)
    path = paths.get(key, f"{AGENTS}/{key[:80] or 'NAME'}/charter.md")
    try:
        if (text := _read(project, path, MAX_CHARTER_BYTES)) is None:
            raise Refusal("charter_missing", f"There is no {path}.")
        kept = text = text.replace("\r\n", "\n")
        if len(text) > MAX_CHARTER_LENGTH:
            kept = text[: text.rfind("\n", 0, MAX_CHARTER_LENGTH) + 1 or MAX_CHARTER_LENGTH]
            warnings.append(
                f"The charter of {name} has {len(text):,} characters, and only the first "
                f"{len(kept):,} fit. Shorten it below, so that it keeps what matters of the rest."
            )
        return replace(role, charter=checked_charter(kept, name))
    except Refusal as refusal:
        warnings.append(f"{name} has a stock charter, which you can edit below. {refusal.message}")
        return role


def _read(project: Project, path: str, limit: int) -> str | None:
    content = read_bytes(project, path, limit)
    try:
        return None if content is None else content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unprocessable("not_utf8", f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _matching(project: Project, pattern: str) -> Iterator[str]:
    """No name from behind a link is given away."""
    for place in sorted(project.folder_path.glob(pattern)):
        path = place.relative_to(project.folder_path).as_posix()
        try:
            locate(project, path)
        except Unusable:
            continue
        yield path


def _list(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(name[:80] for name in names[:MAX_NAMED]) + more
