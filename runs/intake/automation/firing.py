"""The one way in which a trigger starts work: a row of the log and a Ready task, in one commit."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.text import Truncator

from projects.llm.prompts import render_prompt
from projects.models import Project
from projects.refusals import Refusal
from runs.engine.pull_requests import reviews_pull_request
from runs.engine.values.inputs import checked_inputs
from runs.intake.automation.consent import Objection, project_objection, workflow_objection
from runs.intake.automation.models import Automation, Firing
from runs.intake.automation.overlap import Overlap
from runs.intake.board.actions import capture_task
from runs.intake.board.models import MAX_TITLE_CHARACTERS
from workflows.language import Workflow
from workflows.library.entries import Entry, list_workflows

MAX_DEPTH = 3
MAX_PER_SUBJECT = 10
MAX_PER_WORKFLOW = 60
MAX_PER_PROJECT = 120
RATE_WINDOW = timedelta(hours=1)
CLOCK_SKEW = timedelta(minutes=5)
"""How far a forge's clock and its lists may differ from our time."""
MAX_DATA_CHARACTERS = 16_000
MAX_UNFIRED_ROWS = 2000

Outcome = Firing.Outcome

DUPLICATE, MISSED, UNVERIFIED = "duplicate", "missed", "access_unverified"
OUTCOMES = {DUPLICATE: Outcome.DUPLICATE, MISSED: Outcome.MISSED}


@dataclass(frozen=True)
class Occasion:
    """A slot or an event. Whatever its sender wrote belongs in ``data``, which is fenced."""

    source: Firing.Source
    key: str
    cause: str
    subject: str = ""
    url: str = ""
    number: int | None = None
    item: str = ""
    """What it is about. Only firings about the same item overlap."""
    data: str = ""
    slot: datetime | None = None
    depth: int = 1
    inputs: object = None
    """As the sender gave them, unchecked."""
    likeness: str = ""
    at: datetime | None = None
    is_polled: bool = False


def own_entries(project: Project) -> dict[str, Entry]:
    """The project's files by id. Where two share one, the valid file has it."""
    entries = [entry for entry in list_workflows(project) if not entry.is_built_in]
    return {entry.id: entry for entry in sorted(entries, key=lambda e: e.workflow is not None)}


def fire(
    automation: Automation,
    workflow_id: str,
    entry: Entry | None,
    occasion: Occasion,
    objection: Objection | None = None,
) -> Firing:
    """Queue the workflow, or record why not. The caller holds ``Automation.lock``."""
    project = automation.project
    firing = Firing(project=project, workflow_id=workflow_id, outcome=Outcome.FIRED)
    for name in (
        "source",
        "key",
        "cause",
        "subject",
        "url",
        "slot",
        "depth",
        "likeness",
        "is_polled",
    ):
        setattr(firing, name, getattr(occasion, name))
    objection = (
        repetition(project, workflow_id, occasion)
        or objection
        or obstacle(automation, entry, occasion, firing)
        or _queue(automation, entry, occasion, firing)
    )
    if objection:
        firing.outcome = OUTCOMES.get(objection.code, Outcome.SKIPPED)
        firing.reason_code, firing.reason = objection
    if occasion.is_polled and firing.outcome == Outcome.DUPLICATE:
        return firing  # With a webhook that is every event, and no news.
    firing.save()
    if objection:
        _trim_log(project)
    return firing


def obstacle(
    automation: Automation, entry: Entry | None, occasion: Occasion, firing: Firing
) -> Objection | None:
    """What would keep a matching trigger from firing now. ``firing`` is told of any overlap."""
    project = automation.project
    return (
        project_objection(automation)
        or workflow_objection(project, entry)
        or _bad_inputs(entry, occasion)
        or (entry and _overlap(project, entry, occasion).objection(firing))
        or _runaway(project, entry.id if entry else "", occasion)
    )


def _overlap(project: Project, entry: Entry, occasion: Occasion) -> Overlap:
    return Overlap(project, entry.valid_workflow(), occasion.source, occasion.item)


def _bad_inputs(entry: Entry | None, occasion: Occasion) -> Objection | None:
    try:
        if entry and entry.workflow:
            _inputs(entry.workflow, occasion)
    except Refusal as refusal:
        return Objection(refusal.code, refusal.message)
    return None


def _inputs(workflow: Workflow, occasion: Occasion) -> Mapping[str, object]:
    """An event may reach several workflows, so each takes only the inputs that it declares."""
    given = occasion.inputs if workflow.inputs and occasion.inputs is not None else {}
    if not isinstance(given, dict):
        raise Refusal("invalid_inputs", "inputs must be an object of keys and values.")
    if occasion.source == Firing.Source.EVENT:
        given = {each.key: given.get(each.key) for each in workflow.inputs}
    return checked_inputs(workflow, given)


def repetition(project: Project, workflow_id: str, occasion: Occasion) -> Objection | None:
    same = Q(key=occasion.key) | Q(slot=occasion.slot) if occasion.slot else Q(key=occasion.key)
    if occasion.likeness:  # It came the other way, and since it happened.
        recent = Q(created_at__gte=occasion.at - CLOCK_SKEW) if occasion.at else Q()
        is_judged = ~Q(reason_code=UNVERIFIED)
        same |= Q(recent, is_judged, likeness=occasion.likeness, is_polled=not occasion.is_polled)
    earlier = project.firings.filter(same, workflow_id=workflow_id, source=occasion.source)
    if first := earlier.exclude(outcome=Outcome.DUPLICATE).first():
        what = f"The slot {occasion.key}" if occasion.slot else "The same event"
        when = f"{first.created_at:%Y-%m-%d %H:%M} UTC"
        return Objection(DUPLICATE, f"{what} was dealt with at {when}: {first.outcome}.")
    return None


def _runaway(project: Project, workflow_id: str, occasion: Occasion) -> Objection | None:
    if occasion.depth > MAX_DEPTH:
        reason = f"{MAX_DEPTH} automated runs in a row have led to this event, so the chain ends."
        return Objection("chain_too_deep", reason)
    now = timezone.now()
    recent = project.firings.filter(
        outcome=Outcome.FIRED, created_at__gt=now - RATE_WINDOW, created_at__lte=now
    )
    own = recent.filter(workflow_id=workflow_id)
    caps = [(own, MAX_PER_WORKFLOW, "This workflow"), (recent, MAX_PER_PROJECT, "This project")]
    if occasion.number:
        about = own.filter(subject=occasion.subject)
        caps.insert(0, (about, MAX_PER_SUBJECT, f"For {occasion.subject}, this workflow"))
    for firings, limit, who in caps:
        if firings.count() >= limit:
            return Objection("rate_capped", f"{who} has fired {limit} times in the last hour.")
    return None


def _queue(
    automation: Automation, entry: Entry | None, occasion: Occasion, firing: Firing
) -> Objection | None:
    assert entry is not None
    assert automation.activated_by is not None
    workflow = entry.valid_workflow()
    title = f"{workflow.name}: {occasion.subject}" if occasion.subject else workflow.name
    description = render_prompt(
        "firing",
        purpose=Truncator(workflow.description).chars(4000),
        occasion=occasion,
        is_review=reviews_pull_request(workflow),
        data=occasion.data[:MAX_DATA_CHARACTERS],
        is_cut=len(occasion.data) > MAX_DATA_CHARACTERS,
    )
    overlap = _overlap(automation.project, entry, occasion)
    try:
        firing.task, _ = capture_task(
            automation.activated_by,
            automation.project,
            Truncator(title).chars(MAX_TITLE_CHARACTERS),
            description,
            workflow=entry,
            inputs=_inputs(workflow, occasion),
            series=overlap.series,
            slot=occasion.slot,
            ready=True,
        )
    except Refusal as refusal:
        return Objection(refusal.code, refusal.message)
    overlap.make_way(automation.activated_by, firing)
    return None


def _trim_log(project: Project) -> None:
    """Rows that fired are kept for good: they are what turns a repetition away."""
    unfired = project.firings.exclude(outcome=Outcome.FIRED)
    for newest_surplus in unfired.values_list("pk", flat=True)[MAX_UNFIRED_ROWS:][:1]:
        unfired.filter(pk__lte=newest_surplus).delete()
