"""Delivering queued tasks as a worker would, and a small kind of job to try the mechanism with."""

from pydantic import BaseModel

from projects.jobs.asking import ask
from projects.jobs.claiming import claim
from projects.jobs.models import QueuedTask, from_now
from projects.jobs.worker import JOB, JobKind


def deliver(*tasks):
    while lease := claim([task.name for task in tasks]):
        lease.carry_out()


def deliver_jobs():
    deliver(JOB)


def make_due():
    """As if every wait and every lease had run out."""
    QueuedTask.objects.update(claimable_at=from_now())


class Colour(BaseModel):
    name: str


def _ask_for_a_colour(attempt):
    def check(colour):
        return [] if colour.name == "red" else [f"{colour.name} is not a colour."]

    return ask(attempt, Colour, attempt.job.input["prompt"], check=check)


def _name_the_project(job, answer):
    job.project.name += f" {answer.value.name}"
    job.project.save()
    return {"name": answer.value.name, "was_corrected": answer.was_corrected}


COLOUR = JobKind("colour", _ask_for_a_colour, keep=_name_the_project)
