"""Reading inbox files. Anyone may have written one, so each becomes a proposal and no more."""

from contextlib import suppress
from dataclasses import dataclass, field

from memory.actors import member_name
from memory.decisions.inbox import file_entry
from memory.decisions.models import InboxEntry
from memory.mirror import inbox_file
from memory.records import Provenance, legible
from projects.base.storable import storable
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.mirror.paths import Unusable, locate, read_bytes

MAX_FILES = 500
MAX_BYTES = 64 * 1024


@dataclass
class Import:
    entries: list[InboxEntry] = field(default_factory=list)
    known: int = 0
    problems: dict[str, str] = field(default_factory=dict)
    """Why each file that was passed over could not be read."""


def import_inbox(user: User, project: Project) -> Import:
    require_role(user, project, Role.CONTRIBUTOR)
    result = Import()
    for path in _paths(project):
        try:
            entry = _import(project, path)
        except Refusal as refusal:
            result.problems[path.encode(errors="replace").decode()] = refusal.message
        else:
            result.entries += [entry] if entry else []
            result.known += entry is None
    return result


def _paths(project: Project) -> list[str]:
    folder = locate(project, inbox_file.FOLDER)
    names = sorted(file.name for file in folder.glob("*.[mM][dD]"))
    if len(names) > MAX_FILES:
        raise Unusable(f"{inbox_file.FOLDER} holds more than the limit of {MAX_FILES} files.")
    return [f"{inbox_file.FOLDER}/{name}" for name in names]


def _import(project: Project, path: str) -> InboxEntry | None:
    """None if the inbox has seen these words, even if it rejected them."""
    try:
        text = (read_bytes(project, path, MAX_BYTES) or b"").decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unusable("It is not UTF-8 text.") from None
    text = legible(text)
    fields = inbox_file.parse(text)
    if storable(fields) != fields:
        raise Unusable("It holds a NUL or half of a surrogate pair.")
    with suppress(Refusal):  # The file may come from a squad with other names.
        fields["agent_name"] = member_name(project, fields["agent_name"])
    entry = InboxEntry(project=project, provenance=Provenance.LEGACY, author=path[:200], **fields)

    entries = InboxEntry.objects.filter(project=project)
    is_our_copy = any(inbox_file.dump(ours) == text for ours in entries.filter(slug=entry.slug))
    return None if is_our_copy or entries.filter(**entry.wording).exists() else file_entry(entry)
