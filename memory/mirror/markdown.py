"""The wording of the mirror's files."""

from collections.abc import Iterable

from memory.agent_memory.models import Memory
from memory.decisions.models import Decision
from memory.scribe.models import RunLog
from memory.sessions.models import Session


def document(title: str, *sections: str) -> str:
    return _paragraphs(f"# {_line(title)}", *sections)


def decision_section(decision: Decision) -> str:
    return _paragraphs(
        f"## {_line(decision.title)}",
        _facts(
            Type=decision.type,
            By=decision.author,
            Status=decision.status,
            Trust=decision.trust,
        ),
        decision.content,
        decision.rationale and f"**Rationale:** {decision.rationale}",
    )


def memory_section(memory: Memory) -> str:
    heading = f"## {memory.created_at:%Y-%m-%d}: {memory.get_type_display()} ({memory.trust})"
    return _paragraphs(heading, _quoted(memory.content))


def history_section(log: RunLog) -> str:
    return _paragraphs(f"## {log.created_at:%Y-%m-%d}: {_line(log.title)}", _account(log))


def work_section(log: RunLog) -> str:
    heading = f"## {log.created_at:%Y-%m-%d}: Worked on “{_line(log.title)}”"
    return _paragraphs(heading, _facts(Run=str(log.run_id), Outcome=log.outcome))


def log_document(log: RunLog) -> str:
    return document(
        log.title,
        _account(log),
        _listing("Lessons merged", log.merged),
        _listing("Proposals left for an owner", log.left_pending),
        _listing("Lessons proposed from setbacks", log.proposed),
        log.problem,
    )


def session_document(session: Session) -> str:
    notes = session.notes.items()
    return document("Now", *(f"## {n.replace('_', ' ').capitalize()}\n\n{t}" for n, t in notes))


def _account(log: RunLog) -> str:
    facts = _facts(Run=str(log.run_id), Agents=", ".join(log.agents), Outcome=log.outcome)
    return _paragraphs(facts, _quoted(log.summary) or "No summary was written.")


def _facts(**facts: str) -> str:
    return "\n".join(f"- **{name}:** {_line(value)}" for name, value in facts.items() if value)


def _listing(heading: str, items: Iterable[str]) -> str:
    lines = "\n".join(f"- {_line(item)}" for item in items)
    return lines and f"## {heading}\n\n{lines}"


def _quoted(text: str) -> str:
    """An agent's words, kept from passing for a heading of ours, such as one that says approved."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _line(text: str) -> str:
    return " ".join(text.split())


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(paragraph.strip("\n") for paragraph in paragraphs if paragraph) + "\n"
