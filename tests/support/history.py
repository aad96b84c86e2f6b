"""A project's long past, made quickly by copying one real run."""

import uuid
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import F
from django.urls import reverse

from memory.agent_memory.models import Memory
from memory.decisions.models import Decision, InboxEntry
from memory.sessions.models import Session
from projects.llm.providers.models import ModelCall
from runs.intake.board.models import ArchivedRun, Task
from runs.models import Event, PendingRequest, Proof, Run, Step

LESSON = "Run the formatter before the tests, since the checks refuse a tree that it would change. "


def pages_of(run):
    project = [run.project_id]
    return {
        "Board": reverse("board:board", args=project),
        "Run page": run.get_absolute_url(),
        "Run list": reverse("runs:list", args=project),
        "Memory page, decisions": reverse("memory:decisions", args=project),
        "Memory page, agents": reverse("memory:memories", args=project),
    }


@transaction.atomic
def add_history(sample, count):
    """Ended copies of an ended run, each older than all before it. Of every ten, one failed and
    was retried, one failed for good, one is a child, two are archived and five came from a card.
    """
    copies = Run.objects.bulk_create(_runs(sample, count), batch_size=500)
    new = Run.objects.filter(ended_at__lte=copies[0].ended_at)
    new.update(created_at=F("started_at"))
    _copy_rows(sample, new)
    _add_cards(sample, copies)
    _add_memory(sample.project, copies)
    if connection.vendor == "postgresql":  # As autovacuum would have. Nothing analyses SQLite.
        connection.cursor().execute("ANALYZE")


def _runs(sample, count):
    fields = Run.objects.values().get(pk=sample.pk)
    oldest, later = Run.objects.earliest("created_at").created_at, None
    for n in range(count):
        began = oldest - timedelta(hours=n + 1)
        run = Run(**fields | {"id": uuid.uuid4(), "budget_id": uuid.uuid4()})
        run.started_at, run.ended_at = began, began + timedelta(minutes=10)
        if n % 10 == 1:
            run.status, run.budget_id, later.retried_from = "failed", later.budget_id, run
        elif n % 10 == 3:
            run.status, run.parent, run.budget_id = "assemble_ready", later, later.budget_id
        elif n % 10 == 5:
            run.status = "failed"
        yield (later := run)


def _copy_rows(sample, runs):
    ids, values = runs.order_by().values("id", "budget_id", "ended_at").query.sql_with_params()
    sample_id = Run._meta.pk.get_db_prep_value(sample.pk, connection)
    same_step = """(SELECT copy.id FROM runs_step copy, runs_step step WHERE step.id = row.step_id
        AND copy.run_id = run.id AND copy.node_id = step.node_id AND copy.visit = step.visit)"""
    own = {"run_id": "run.id", "budget_id": "run.budget_id", "step_id": same_step}
    own["created_at"] = "run.ended_at"
    any_uuid = {"postgresql": "gen_random_uuid()", "sqlite": "lower(hex(randomblob(16)))"}
    for model in (Step, Event, Proof, ModelCall, PendingRequest):
        columns = {f.column: own.get(f.column, f'row."{f.column}"') for f in model._meta.fields}
        del columns["id"]
        if model is PendingRequest:
            columns["id"] = any_uuid[connection.vendor]
        table, names = model._meta.db_table, ", ".join(f'"{name}"' for name in columns)
        connection.cursor().execute(
            f"INSERT INTO {table} ({names}) SELECT {', '.join(columns.values())} "
            f"FROM ({ids}) run CROSS JOIN {table} row WHERE row.run_id = %s",
            [*values, sample_id],
        )


def _add_cards(sample, runs):
    card = {"project": sample.project, "title": sample.title, "state": Task.State.CLAIMED}
    Task.objects.bulk_create(Task(run=run, **card) for run in runs[::2])
    archived = runs[4::5]
    ArchivedRun.objects.bulk_create(ArchivedRun(run=r, archived_at=r.ended_at) for r in archived)


def _add_memory(project, runs):
    """A memory and a session for each run, a proposal for every other, a decision for a fifth."""

    def origin(run):
        return {"project": project, "run_id": run.pk, "created_at": run.ended_at}

    wording = {"type": "process", "title": "Format first", "content": LESSON * 3}
    Memory.objects.bulk_create(
        Memory(**origin(run), agent_name=f"Agent {n % 7}", content=LESSON * 3, trust="pending")
        for n, run in enumerate(runs)
    )
    Session.objects.bulk_create(
        Session(project=project, session_id=run.pk.hex, run_id=run.pk, ended_at=run.ended_at)
        for run in runs
    )
    Decision.objects.bulk_create(
        Decision(**origin(run), **wording, trust="approved") for run in runs[::5]
    )
    InboxEntry.objects.bulk_create(
        InboxEntry(
            **origin(run), **wording, slug=run.pk.hex, status="merged" if n % 10 else "pending"
        )
        for n, run in enumerate(runs[::2])
    )
