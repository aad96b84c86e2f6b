"""Several kinds of job in one repository, with the model and the person that see them through."""

import re
from dataclasses import dataclass
from itertools import count

from django.utils import timezone

from runs.actions import review_run, start_orchestration, start_run
from runs.models import Run
from tests.support.coordination import Team, part
from tests.support.model_server import call, calls
from tests.support.runs import configure, work, write

KINDS = ["landing", "fan", "coordinated"]
UNCOMMITTED = {"README.md": "# Notes, half rewritten\n", "scratch.txt": "Mine\n"}
FAN = """
id: fan
name: Fan
start: out
nodes:
  - {id: out, type: fan_out}
  - {id: one, type: prompt, prompt: Do JOB-one., declared_output_paths: [JOB/one.txt]}
  - {id: two, type: prompt, prompt: Do JOB-two.}
  - {id: join, type: fan_in}
  - {id: done, type: terminal}
edges:
  - {from: out, to: one}
  - {from: out, to: two}
  - {from: one, to: join}
  - {from: two, to: join}
  - {from: join, to: done}
"""
CAREFUL = """
id: careful
name: Careful
start: try
nodes:
  - {id: try, type: prompt, attempts: 2}
  - {id: more, type: prompt, prompt: Add the rest.}
  - {id: peer, type: peer_review}
  - {id: done, type: terminal}
edges:
  - {from: try, to: more}
  - {from: more, to: peer}
  - {from: peer, to: done, when: approved}
  - {from: peer, to: more, when: request-changes}
"""


@dataclass
class Job:
    kind: str
    name: str
    run: Run

    @property
    def files(self):
        """What it must land."""
        return {
            "landing": {f"{self.name}/a.txt": "a"},
            "careful": {f"{self.name}/a.txt": "a", f"{self.name}/b.txt": "b"},
            "fan": {f"{self.name}/one.txt": "1"},
            "coordinated": {f"{self.name}/x.txt": "ab"},
        }[self.kind]

    @property
    def family(self):
        return Run.objects.family_of(self.run.pk)


class Workload:
    def __init__(self, project, owner, checkout, model):
        self.project, self.owner, self.checkout, self.model = project, owner, checkout, model
        self.jobs = []
        self._numbers = count(1)
        checkout.commit({".gitignore": "installed\n"})
        configure(checkout, setup=["touch installed"], checks=["test -e installed"])
        checkout.write(UNCOMMITTED)
        model.respond_with(respond)

    def start(self, kind):
        name = f"job-{next(self._numbers)}"
        task = f"Carry out {name}."
        if kind == "coordinated":
            run = start_orchestration(self.owner, self.project, task, "", mode="direct")
        elif kind == "careful":  # Attempts, a kept conversation, and two reviews at once.
            self.checkout.write({".agentweaver/workflows/careful.yaml": CAREFUL})
            run = start_run(self.owner, self.project, f"{task} Alone.", "careful")
        elif kind == "fan":
            self.checkout.write({".agentweaver/workflows/fan.yaml": FAN.replace("JOB", name)})
            run = start_run(self.owner, self.project, task, "fan")
        else:
            run = start_run(self.owner, self.project, f"{task} Alone.", "")
        self.jobs.append(Job(kind, name, run))
        return self.jobs[-1]

    def approve_reviews(self):
        """Returns how many there were."""
        waiting = list(Run.objects.filter(status="awaiting_review"))
        for run in waiting:
            review_run(self.owner, run, "approved")
        return len(waiting)

    def finish(self, job):
        """Drive a job to its end in this process, skipping every timed wait."""
        while not work(job.run).ended_at:
            timed = job.family.exclude(claimable_at=None).update(claimable_at=timezone.now())
            assert timed or self.approve_reviews(), job.family.values("status", "status_message")

    def warm_up(self):
        """Run each kind once, so that the workers that are forked afterwards import nothing."""
        for kind in KINDS:
            self.finish(self.start(kind))

    @property
    def unfinished(self):
        return Run.objects.roots().unfinished()


def respond(request):
    """A function of the request alone, so that a call that is made again gets the same answer."""
    name = re.search(r"(?<=Carry out )job-\d+|(?<=Do )job-\d+|$", request.text)[0]
    team = Team()
    team.parts = [part(f"{name}-a"), part(f"{name}-b")]
    team.does = {
        "resolve the": [write(f"{name}/x.txt", "ab")],
        f"Do {name}-a.": [write(f"{name}/x.txt", "a")],
        f"Do {name}-b.": [write(f"{name}/x.txt", "b")],
        f"Do {name}-one.": [write(f"{name}/one.txt", "1")],
        "Add the rest.": [write(f"{name}/b.txt", "b")],
        f"{name}. Alone.": [
            calls(
                write(f"{name}/a.txt", "a"),
                call("run_command", command=f"echo once >> {name}/command.log"),
            )
        ],
    }
    return team(request)
