import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone
from django_q.models import OrmQ, Schedule
from django_q.scheduler import scheduler

from projects.jobs import actions
from projects.jobs.models import MAX_ATTEMPTS, Job
from projects.jobs.worker import carry_out
from projects.providers.models import ModelCall
from projects.refusals import Refusal, TooManyRequests
from projects.squads.actions import cast_starter_squad, set_models
from tests.support.jobs import COLOUR, deliver_jobs
from tests.support.model_server import call, fail, hang, say

pytestmark = pytest.mark.postgresql

RED = call("submit", name="red")


@pytest.fixture
def job(owner, project, model):
    return actions.start_job(owner, COLOUR, {"prompt": "Name a colour."}, project=project)


def finished(job):
    deliver_jobs()
    job.refresh_from_db()
    return job


def lose_worker(job, **fields):
    expired = timezone.now() - timedelta(seconds=1)
    Job.objects.filter(pk=job.pk).update(status="running", lease_expires_at=expired, **fields)


def test_a_job_takes_effect_once_however_often_it_is_delivered(job, model, project):
    model.script(RED)

    finished(job)
    carry_out(job.pk)

    project.refresh_from_db()
    assert (job.status, job.result) == ("completed", {"name": "red", "was_corrected": False})
    assert project.name == "Notes red"
    assert ModelCall.objects.get().project == project


@pytest.mark.parametrize(
    ("first", "complaint"),
    [
        (call("submit", name="loud"), "loud is not a colour"),
        (call("submit"), "name: Field required"),
        (call("submit", name="r\0d"), "r\ufffdd is not a colour"),
        (say("Red."), "called 0 times"),
        (say("Re", truncated=True), "output limit"),
    ],
)
def test_a_faulty_answer_goes_back_once_with_its_problem(job, model, first, complaint):
    model.script(first, RED)

    assert finished(job).result == {"name": "red", "was_corrected": True}
    assert complaint in model.requests[1].last
    assert ModelCall.objects.count() == 2


def test_a_second_faulty_answer_fails_the_job_by_name(job, model):
    model.respond_with(call("submit", name="loud"))

    assert finished(job).failure["code"] == "invalid_model_output"
    assert (len(model.requests), job.result) == (2, None)


def test_a_provider_failure_can_be_retried_on_the_same_job(job, model, owner):
    model.script(fail(503), RED)
    assert finished(job).failure["code"] == "model_unreachable"

    actions.retry_job(owner, job)

    assert (finished(job).status, job.attempt, job.failure) == ("completed", 2, None)
    with pytest.raises(Refusal, match="tried again"):
        actions.retry_job(owner, job)


@pytest.mark.django_db(transaction=True)
def test_a_job_whose_worker_died_is_delivered_again_with_nobody_asking(job, model):
    model.script(RED)
    Job.objects.update(status="running", lease_expires_at=timezone.now() + timedelta(hours=1))
    assert finished(job).status == "running"
    assert model.requests == []

    lose_worker(job)
    Schedule.objects.update(next_run=timezone.now() - timedelta(seconds=1))
    scheduler()

    assert (finished(job).status, job.attempt) == ("completed", 2)


def test_a_job_that_keeps_losing_its_worker_fails_by_name(job):
    lose_worker(job, attempt=MAX_ATTEMPTS)

    assert finished(job).failure["code"] == "worker_lost"
    assert not job.can_retry


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("superseded_by", ["cancel", "another worker"])
def test_a_superseded_attempt_hangs_up_and_writes_nothing(job, model, owner, superseded_by):
    model.script(hang(then=RED))
    worker = threading.Thread(target=lambda: (carry_out(job.pk), connection.close()), daemon=True)
    worker.start()
    model.wait_for_requests(1)

    if superseded_by == "cancel":
        actions.cancel_job(owner, job)
    else:
        Job.objects.update(attempt=2)
    worker.join(60)

    job.refresh_from_db()
    assert not worker.is_alive()
    assert job.status == ("cancelled" if superseded_by == "cancel" else "running")
    assert (job.result, job.failure) == (None, None)


def test_a_key_returns_its_job_and_refuses_other_input(owner, outsider, model):
    def start(user, prompt):
        return actions.start_job(user, COLOUR, {"prompt": prompt}, idempotency_key="k")

    first = start(owner, "A")

    assert start(owner, "A") == first
    assert OrmQ.objects.count() == 1
    assert start(outsider, "B") != first
    with pytest.raises(Refusal) as refusal:
        start(owner, "B")
    assert (refusal.value.code, refusal.value.status) == ("idempotency_key_conflict", 409)


def test_starts_are_limited_by_the_hour(owner, model):
    for _ in range(actions.JOBS_PER_HOUR):
        actions.start_job(owner, COLOUR, {})

    with pytest.raises(TooManyRequests):
        actions.start_job(owner, COLOUR, {})
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=61))
    assert actions.start_job(owner, COLOUR, {}).status == "queued"


def test_with_no_model_no_job_starts(owner):
    with pytest.raises(Refusal, match="No model is set up"):
        actions.start_job(owner, COLOUR, {})


def test_a_projects_job_uses_the_coordinators_model(owner, project, model, settings):
    settings.AGENTWEAVER_MODEL = ""
    cast_starter_squad(project)
    set_models(owner, project, tiers={"deep": "compatible:thinker"})
    model.script(RED)

    job = finished(actions.start_job(owner, COLOUR, {"prompt": "Name one."}, project=project))

    assert (job.status, model.requests[0].model) == ("completed", "thinker")


def test_the_progress_card_is_its_starters_alone(client, job, model, owner, contributor):
    progress, cancel, retry = (
        reverse(f"jobs:{name}", args=[job.pk]) for name in ("progress", "cancel", "retry")
    )
    client.force_login(contributor)
    assert {client.get(progress).status_code, client.post(cancel).status_code} == {404}

    client.force_login(owner)
    assert "every 1s" in client.get(progress).text
    assert "Try again" in client.post(cancel).text
    assert "Queued" in client.post(retry).text
    model.script(RED)
    finished(job)
    assert client.get(progress).headers["HX-Refresh"] == "true"
