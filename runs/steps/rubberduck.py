from typing import Literal

from projects.squads.binding import default_member, find_member
from runs.agents.tools import READING
from runs.engine.context import Result, StepContext
from runs.gates.rounds import sends_back
from runs.models import Proof
from runs.turns.judging import Verdict, judge


class Critique(Verdict):
    """Give your verdict: pass if the reasoning holds, or revise to send the work back."""

    verdict: Literal["pass", "revise"]


def perform(context: StepContext) -> Result:
    """A fresh mind looks for the flaw in the reasoning."""
    project, node = context.project, context.node
    member = find_member(project, agent=node.agent, role=node.role_id) or default_member(project)
    critique = judge(context, member, "rubberduck", READING, Critique)
    objects = critique.verdict == "revise"
    goes_back = sends_back(context, Proof.Kind.RUBBERDUCK, critique.feedback, objects=objects)
    return Result("revise" if goes_back else "pass", critique.feedback)
