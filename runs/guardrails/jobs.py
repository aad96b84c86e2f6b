"""Guardrails for a model call outside a step."""

from collections import Counter
from typing import Any
from uuid import UUID

from projects.models import Project
from runs.guardrails.catalog import guardrails_of, used_by
from runs.guardrails.matching import redact
from runs.guardrails.screening import Blocked, blocker_among


def screen(project: Project, run_id: UUID | None, stage: str, value: Any) -> Any:
    """The value as the always-on guardrails and the run's leave it. Raises ``Blocked``."""
    run = project.runs.filter(pk=run_id).first() if run_id else None
    guardrails = [each for each in used_by(run, guardrails_of(project)) if stage in each.stages]
    counts: Counter[str] = Counter()
    redacted = redact(value, guardrails, counts)
    if blocker := blocker_among(guardrails, counts):
        raise Blocked(blocker, f"the {stage}")
    return redacted if counts else value
