"""The memories that proposals become. An accepted lesson's is the ledger's entry, in other form."""

from memory.actors import Actor
from memory.agent_memory.models import SHARED_TAG, Importance, Memory
from memory.decisions.models import MAX_TITLE, Decision, InboxEntry
from memory.records import MAX_CONTENT, Trust


def keep_for_author(entry: InboxEntry) -> Memory:
    """The Scribe's merge of a lesson: its author has it at once, and the others on approval."""
    memory = _lesson(entry)
    memory.trust = Trust.PENDING
    memory.save_revision(entry.author)
    return memory


def share_decision(actor: Actor, decision: Decision, **ranking: str) -> None:
    """Make the memory that carries an accepted lesson say what the ledger does."""
    carrier = Memory.objects.select_for_update().filter(decision=decision).first()
    memory = carrier or _lesson(decision)
    before = memory.snapshot
    memory.decision, memory.is_archived = decision, decision.status != Decision.Status.ACTIVE
    if memory.content != _text_of(decision):
        memory.content, memory.origin = _text_of(decision), decision.origin
    for name, value in ranking.items():
        setattr(memory, name, value)
    memory.tidy()
    is_revised = carrier is None or memory.snapshot != before
    if is_revised or memory.trust != Trust.APPROVED:
        memory.mark_approved(actor)
    if is_revised:
        memory.revision += int(carrier is not None)
        memory.save_revision(str(actor))
    else:
        memory.save()


def ledger_wording(decision: Decision, text: str) -> dict[str, str]:
    """The title and content under which the decision's memory would read ``text``."""
    if text == _text_of(decision):
        return {}
    title, _, rest = (part.strip() for part in text.partition("\n\n"))
    if rest and "\n" not in title and len(title) <= MAX_TITLE and not rest.startswith(title):
        return {"title": title, "content": rest}
    if text.startswith(decision.title):
        return {"content": text}
    return {"title": text.partition("\n")[0][:MAX_TITLE], "content": text}


def _lesson(source: InboxEntry | Decision) -> Memory:
    return Memory(
        project=source.project,
        agent_name=source.agent_name or source.author[:60],
        type=source.type,
        importance=Importance.HIGH,
        content=_text_of(source),
        tags=SHARED_TAG,
        **source.origin,
    )


def _text_of(source: InboxEntry | Decision) -> str:
    titled = f"{source.title}\n\n{source.content}"
    repeats = source.content.startswith(source.title)
    return source.content if repeats or len(titled) > MAX_CONTENT else titled
