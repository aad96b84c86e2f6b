"""What release 0.1.0 had queued in django-q2 is carried out today.

``queued-by-0.1.0.tar.gz`` is a backup by that release, with no worker ever started: each of its
nine tasks, a job of each kind, and a job and a callback whose worker died in the first attempt.
"""

import os
import pickle
import sqlite3
import subprocess
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.core.signing import b64_encode
from django.template.loader import render_to_string
from django_q.models import OrmQ

from projects.jobs.models import QueuedTask
from tests.releases.snapshots import HERE
from tests.support.model_server import call, hang
from tests.support.server import wait_for


def answer(request):
    """To each kind of job, by a field that it asks for. The runs that pickup starts may wait."""
    for fields in (
        {"lessons": [{"setback": 1, "title": "Look twice", "content": "Read the diff."}]},
        {"rationale": "It needs polish.", "roles": [{"id": "editor"}]},
        {"yaml": render_to_string("workflow_example.yaml", using="prompts")},
        {"sandbox_profile": "default", "name": "Operations", "description": "Runs it."}
        | {"roster": ["devops-engineer", "security-engineer"], "workflows": ["infra-ops"]},
    ):
        if request.tools == ["submit"] and f"'{next(iter(fields))}':" in str(request.body["tools"]):
            return call("submit", **fields)
    return hang()


@pytest.mark.slow
@pytest.mark.own_database
def test_each_task_and_each_kind_of_job_is_carried_out(installation, model, receiver):
    def query(statement, *values):
        file = Path(installation.environment["AGENTWEAVER_HOME"], "db.sqlite3")
        with closing(sqlite3.connect(file, timeout=20)) as database, database:
            rows = database.execute(statement, values).fetchall()
        return sorted(row if len(row) > 1 else row[0] for row in rows)

    installation.environment |= {"AGENTWEAVER_DATABASE_URL": "", **model.environment()}
    model.respond_with(answer)
    # It migrates under a secret key of its own, and not the one that signed the messages.
    restore = installation.start("restore", HERE / "queued-by-0.1.0.tar.gz")
    assert restore.finish() == 0, restore.output
    assert dict(query("SELECT name, count(*) FROM jobs_queuedtask GROUP BY name")) == {
        **dict.fromkeys(["clean_up_run", "clear_old_runs", "follow_schedules", "pick_up"], 1),
        "refresh_mirror": 1,
        "trial": 1,
        "file_run": 2,
        "send_notification": 2,
        "job": 4,
    }
    assert query("SELECT id FROM django_q_ormq UNION SELECT id FROM django_q_schedule") == []
    [checkout] = map(Path, query("SELECT working_directory FROM projects_project"))
    [cancelled] = query("SELECT id FROM runs_run WHERE status = 'cancelled'")
    [last] = query("SELECT max(id) FROM jobs_queuedtask")
    query("UPDATE callbacks_endpoint SET url = ?", receiver.url)

    def has_branch():
        return cancelled[:8] in subprocess.check_output(["git", "branch"], cwd=checkout, text=True)

    assert has_branch()

    worker = installation.start("worker")
    wait_for(
        lambda: not query("SELECT id FROM jobs_queuedtask WHERE id <= ?", last),
        lambda: worker.output,
    )

    assert query("SELECT kind, status, attempt, is_automatic FROM jobs_job") == [
        ("blueprint_generation", "completed", 1, False),
        ("casting", "completed", 2, False),
        ("lessons", "completed", 1, True),
        ("workflow_generation", "completed", 1, False),
    ]
    assert query("SELECT status, attempts FROM callbacks_notification") == [
        ("delivered", 1),
        ("delivered", 2),
    ]
    assert len(receiver.requests) == 2
    assert query("SELECT status FROM trials_trial") == ["passed"]
    assert query("SELECT title FROM memory_runlog WHERE filed_at NOTNULL") == ["Filed", "Unfiled"]
    assert "Greetings" in (checkout / ".squad/identity/now.md").read_text()
    assert query("SELECT state FROM board_task WHERE title = 'Ready'") == ["claimed"]
    assert "fired" in query("SELECT outcome FROM automation_firing")
    assert query("SELECT id FROM runs_event WHERE type = 'run.pruned'")
    assert not has_branch()
    assert "Traceback" not in worker.output


def test_a_message_that_is_not_plain_data_is_left_alone_and_runs_nothing(db, tmp_path):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    task = {"func": "runs.retention.sweep", "args": (), "kwargs": Code()}
    for payload in (b64_encode(pickle.dumps(task)).decode(), "damaged", ""):
        OrmQ.objects.create(key="jobs", payload=payload)

    import_module("projects.jobs.migrations.0003_name_queued_work").take_over_tasks(apps, None)

    assert (OrmQ.objects.count(), QueuedTask.objects.count()) == (3, 0)
    assert not (tmp_path / "made").exists()
