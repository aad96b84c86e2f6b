"""Take over what django-q2 has queued or scheduled, and replace dotted paths by names."""

import ast
import io
import pickle
from typing import Any
from uuid import UUID

from django.apps.registry import Apps
from django.core.signing import b64_decode
from django.db import migrations
from django.db.models.functions import Now

TASKS = {
    "memory.mirror.exporting.refresh_mirror": "refresh_mirror",
    "memory.scribe.filing.file_run": "file_run",
    "projects.jobs.worker.carry_out": "job",
    "runs.automation.schedules.fire_due": "follow_schedules",
    "runs.board.pickup.pick_up": "pick_up",
    "runs.callbacks.sending.send": "send_notification",
    "runs.retention.sweep": "clear_old_runs",
    "runs.trials.jobs.carry_out": "trial",
    "runs.worker.jobs.put_away_run": "clean_up_run",
}
KINDS = {
    "memory.scribe.lessons.PROPOSE_LESSONS": "lessons",
    "projects.squads.suggesting.SUGGESTION": "casting",
    "workflows.blueprints.generation.GENERATION": "blueprint_generation",
    "workflows.generation.drafting.GENERATION": "workflow_generation",
}


class DataUnpickler(pickle.Unpickler):
    """A message's signature cannot be checked, since a restore migrates under another secret key
    than the backup's. So it may hold times and ids, and nothing that runs."""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in (
            *("datetime.datetime", "datetime.timedelta", "datetime.timezone"),
            "uuid.UUID",
        ):
            raise pickle.UnpicklingError(f"{module}.{name} is no data.")
        return super().find_class(module, name)


def read(payload: str) -> Any:
    try:
        return DataUnpickler(io.BytesIO(b64_decode(payload.partition(":")[0].encode()))).load()
    except (pickle.UnpicklingError, EOFError, ValueError):
        return {"func": None}


def take_over_tasks(apps: Apps, schema_editor: object) -> None:
    """A row that is not one of ours, or cannot be read, stays where it is."""
    due: dict[tuple[str, UUID | None], object] = {}
    for message in apps.get_model("django_q", "OrmQ").objects.order_by("pk"):
        task = read(message.payload)
        if name := TASKS.get(task["func"]):
            due[name, UUID(str(task["args"][0])) if task["args"] else None] = Now()
            message.delete()
    # A schedule was booked as an attempt began, so it stands for that attempt's message too.
    schedules = apps.get_model("django_q", "Schedule").objects.filter(func__in=TASKS)
    for schedule in schedules.exclude(args=None).order_by("next_run"):
        due[TASKS[schedule.func], UUID(ast.literal_eval(schedule.args)[0])] = schedule.next_run
    schedules.delete()
    queued = apps.get_model("jobs", "QueuedTask").objects
    for (name, subject_id), at in due.items():
        queued.create(name=name, subject_id=subject_id, claimable_at=at)


def name_kinds(apps: Apps, schema_editor: object) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    for path, name in KINDS.items():
        jobs.filter(kind=path).update(kind=name, is_automatic=name == "lessons")


class Migration(migrations.Migration):
    dependencies = [
        ("django_q", "0019_alter_task_options_alter_ormq_key_alter_ormq_lock_and_more"),
        ("jobs", "0002_queued_task"),
    ]

    operations = [migrations.RunPython(take_over_tasks), migrations.RunPython(name_kinds)]
