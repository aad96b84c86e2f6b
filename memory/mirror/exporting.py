"""Rendering a project's memory as Markdown."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from uuid import UUID

from memory.agent_memory.models import Memory
from memory.context.models import core_context_of
from memory.decisions.models import Decision, InboxEntry
from memory.mirror import inbox_file, markdown
from memory.records import Provenance, Trust
from memory.scribe.models import RunLog
from memory.sessions.models import Session
from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.refusals import Conflict
from projects.repository.mirror import writing
from projects.repository.mirror.models import MirroredFile
from projects.squads.models import name_key

COLLECTION = "memory"
HISTORY_BYTES = 15_360


def refresh_mirror(project_id: UUID | str) -> None:
    for project in Project.objects.filter(pk=project_id):
        writing.refresh(project, COLLECTION, render)


def export_memory(user: User, project: Project) -> list[MirroredFile]:
    """Write the files now. Each row's ``problem`` says why its file was left as it was."""
    require_role(user, project, Role.CONTRIBUTOR)
    if not writing.is_on(project):
        raise Conflict("mirror_off", "The mirror is turned off in this project.")
    refresh_mirror(project.pk)
    return mirrored_files(project)


def mirrored_files(project: Project) -> list[MirroredFile]:
    return list(project.mirrored_files.filter(collection=COLLECTION))


def render(project: Project) -> dict[str, str]:
    memories = list(Memory.objects.filter(project=project, is_archived=False).order_by("pk"))
    files = _decisions(project) | _patterns(memories)
    if core := core_context_of(project).content:
        files[".agentweaver/context/project.md"] = markdown.document("Core context", core)
    if session := Session.objects.filter(project=project).current():
        files[".squad/identity/now.md"] = markdown.session_document(session)
    # Runs alone are no reason to put files in someone's checkout.
    if not (files or memories or InboxEntry.objects.filter(project=project).exists()):
        return {}
    filed = RunLog.objects.filter(project=project).exclude(filed_at=None)
    logs = list(filed.select_related("lessons_job").order_by("filed_at", "pk"))
    return files | _logs(logs) | _member_histories(project, memories, logs)


def _decisions(project: Project) -> dict[str, str]:
    # An imported entry has its file already.
    pending = InboxEntry.objects.filter(project=project).pending()
    files = {
        inbox_file.path_of(entry): inbox_file.dump(entry)
        for entry in pending.exclude(provenance=Provenance.LEGACY)
    }
    decisions = list(Decision.objects.filter(project=project).order_by("pk"))
    for path, title, chosen in (
        (".squad/decisions.md", "Decisions", decisions),
        (
            ".agentweaver/context/boundaries.md",
            "Boundaries",
            [d for d in decisions if d.is_binding],
        ),
    ):
        if chosen:
            files[path] = markdown.document(title, *map(markdown.decision_section, chosen))
    return files


def _patterns(memories: list[Memory]) -> dict[str, str]:
    sections = [
        markdown.memory_section(memory)
        for memory in memories
        if memory.type == Memory.Type.PATTERN and memory.trust == Trust.APPROVED
    ]
    document = markdown.document("Patterns", *sections)
    return {".agentweaver/context/patterns.md": document} if sections else {}


def _member_histories(
    project: Project, memories: list[Memory], logs: list[RunLog]
) -> dict[str, str]:
    """What each remembers, and the runs in which they worked. A temporary agent has no folder."""
    members = set(project.members.values_list("name", flat=True))
    entries = [
        (each.created_at, each.agent_name, markdown.memory_section(each)) for each in memories
    ]
    for log in logs:
        section = markdown.work_section(log)
        entries += [(log.created_at, name, section) for name in log.agents if name in members]

    sections: dict[str, list[str]] = defaultdict(list)
    names = {}
    for _, name, section in sorted(entries, key=itemgetter(0)):
        folder = name_key(name) or "unnamed"
        names[folder] = name
        sections[folder].append(section)
    files: dict[str, str] = {}
    for folder, name in names.items():
        files |= _history(f".squad/agents/{folder}", f"History of {name}", sections[folder])
    return files


def _logs(logs: list[RunLog]) -> dict[str, str]:
    files = {
        f".squad/log/{log.created_at:%Y-%m-%d}-{log.run_id}.md": markdown.log_document(log)
        for log in logs
    }
    return files | _history(".squad", "Team history", map(markdown.history_section, logs))


def _history(folder: str, title: str, sections: Iterable[str]) -> dict[str, str]:
    """Oldest first. When history.md would pass its size, it moves whole to the archive."""
    volumes: list[str] = []
    for section in sections:
        if not volumes or len(f"{volumes[-1]}\n{section}".encode()) > HISTORY_BYTES:
            volumes.append(markdown.document(title))
        volumes[-1] += f"\n{section}"
    return {
        f"{folder}/history.md" if n == len(volumes) else f"{folder}/archive/history-{n:03}.md": text
        for n, text in enumerate(volumes, 1)
    }
