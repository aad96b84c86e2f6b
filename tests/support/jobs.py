"""Delivering queued jobs as a worker would, and a small kind of job to try the mechanism with."""

from django_q.models import OrmQ
from pydantic import BaseModel

from projects.jobs.asking import ask
from projects.jobs.worker import TASK, JobKind, carry_out

COLOUR = f"{__name__}.NAME_A_COLOUR"


def deliver_jobs():
    for message in OrmQ.objects.all():
        if message.task["func"] == TASK:
            carry_out(*message.task["args"])
            message.delete()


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


NAME_A_COLOUR = JobKind(_ask_for_a_colour, keep=_name_the_project)
