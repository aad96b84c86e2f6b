"""What a reviewer is shown: the change, what the checks found, and their own last round."""

from dataclasses import dataclass

from django.utils.functional import cached_property

from runs.checks.reviews.models import Comment
from runs.engine.context import StepContext
from runs.engine.routing.required_gates import current_proofs
from runs.engine.routing.reviewers import MODEL_GATES
from runs.guardrails.originals import unmasked
from runs.models import Proof, Run, Step
from runs.workspace.changes import Diff, diff_text

DIFF_BYTES = 60_000

Report = tuple[Step, str]


@dataclass
class Reviewing:
    context: StepContext

    @cached_property
    def run(self) -> Run:
        """A fan's branch reviews the change of its parent."""
        return self.context.run.parent or self.context.run

    @cached_property
    def earlier(self) -> Step | None:
        """The last round at this node."""
        step = self.context.step
        rounds = self.context.run.steps.own().filter(node_id=step.node_id, is_drawn=step.is_drawn)
        return rounds.filter(status=Step.Status.COMPLETED).last()

    @property
    def findings(self) -> str:
        return unmasked(self.run, self.earlier.output) if self.earlier else ""

    @cached_property
    def whole(self) -> Diff:
        return self._diff(*self.run.diff_range)

    @cached_property
    def since(self) -> Diff | None:
        """What changed after the last round, where that spares reading the whole change again.

        On another base it would hold other people's work.
        """
        then = self.earlier.checkpoint.get("files") if self.earlier else None
        if not then or then["base_tree"] != self.run.base_tree:
            return None
        if then["tree_hash"] == self.run.tree_hash:
            return None
        since = self._diff(then["tree_hash"], self.run.tree_hash)
        return since if len(since.text) < len(self.whole.text) else None

    @property
    def is_unchanged(self) -> bool:
        then = self.earlier.checkpoint.get("files", {}) if self.earlier else {}
        return then.get("tree_hash") == self.run.tree_hash

    @property
    def discussed(self) -> list[Comment]:
        """What the authors have answered a person since the last round."""
        after = self.earlier.pk if self.earlier else 0
        return list(self.run.comments.filter(step__gt=after).exclude(answer=""))

    @property
    def checks(self) -> list[Proof]:
        proofs = current_proofs(self.run).values()
        return [proof for proof in proofs if proof.commands or proof.kind == Proof.Kind.PREVIEW]

    def background(self, reports: list[Report]) -> list[Report]:
        """Without other gates' verdicts, so that each reviewer judges afresh."""
        answers = self.answers(reports)
        return [
            (step, text)
            for step, text in reports
            if not (step.verdict and step.kind in (*MODEL_GATES, "build-test", "conflicts"))
            and step != self.earlier
            and (step, text) not in answers
        ]

    def answers(self, reports: list[Report]) -> list[Report]:
        """What the person has asked for and the authors have reported since the last round."""
        earlier = self.earlier
        return [
            (step, text)
            for step, text in reports
            if earlier and step.pk > earlier.pk and step.kind in (*Step.AUTHORING, "human-review")
        ]

    def _diff(self, old: str, new: str) -> Diff:
        return diff_text(self.context.bench.repository, old, new, limit=DIFF_BYTES)
