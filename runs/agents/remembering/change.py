"""The work that goes into one commit, and the message that describes it."""

from dataclasses import dataclass, field
from itertools import dropwhile, pairwise, takewhile

from django.utils.functional import cached_property

from projects.llm.prompts import without_data
from runs.agents.remembering.reports import Message, closing_only, harmless, read_report
from runs.agents.remembering.trailers import with_paragraphs, without_run_trailers
from runs.landing.delivery.models import PullRequest
from runs.models import PendingRequest, Run, Step, Subtask, WorkPlan

_WORK = (*Step.AUTHORING, "fan-in")


@dataclass(frozen=True)
class Wording:
    """A message that no agent may replace: a reviewer's, or a revert's."""

    text: str
    run: Run
    review: PendingRequest | None = None


@dataclass(frozen=True)
class Change:
    runs: list[Run]
    """A run, after those whose unlanded files it took over."""
    steps: list[Step] = field(default_factory=list)
    reviews: list[Step] = field(default_factory=list)
    is_first: bool = True
    """False if the same task has landed a commit already."""

    @property
    def message(self) -> str:
        """Fixed wording, or else an author's, or else the task. Later follow-ups add to it."""
        if self.wording:
            text, later = self.wording.text, self._follow_ups_to(self.wording.run)
            added = [str(self._written_in(run) or run.task) for run in later]
        else:
            run = self.written[0].run if self.written else self.runs[0]
            text = self._closing_only(str(self.written[1] if self.written else self._asked()))
            added = [each.task for each in self._follow_ups_to(run)]
        return without_run_trailers(with_paragraphs(text, [*map(self._closing_only, added)]))

    @cached_property
    def wording(self) -> Wording | None:
        runs = {step.original_id or step.pk: step.run for step in self.reviews}
        answered = PendingRequest.objects.filter(step__in=runs, kind=PendingRequest.Kind.REVIEW)
        for review in answered.filter(answer__has_key="commit_message").reverse():
            if text := without_run_trailers(review.answer["commit_message"] or ""):
                return Wording(text, runs[review.step_id], review)
        first = self.runs[0]
        is_revert = first.reverts_id and not first.follows_id and self.is_first
        return Wording(first.task, first) if is_revert else None

    @property
    def written(self) -> tuple[Step, Message] | None:
        """The last message that an author gave."""
        return self._messages[-1] if self._messages else None

    @property
    def has_edits(self) -> bool:
        """It holds work already: an earlier step's or run's, or the person's uncommitted work."""
        is_begun_by_hand = self.is_first and self.runs[0].uncommitted_work
        return len(self.runs) > 1 or bool(self._since_first_edit or is_begun_by_hand)

    @property
    def last_word(self) -> Step | None:
        """Of the last node that changed a file, or else of any, in the newest run."""
        own = [step for step in self.steps if step.run_id == self.runs[-1].pk and step.output]
        wrote = [step.node_id for step in own if step.wrote_files]
        return next((step for step in own[::-1] if not wrote or step.node_id == wrote[-1]), None)

    @property
    def notes(self) -> str:
        notes = read_report(self.last_word.output).notes if self.last_word else ""
        return self._closing_only(notes)

    @property
    def description(self) -> str:
        """The last that an author gave for the pull request."""
        given = (read_report(self._report_of(step)).description for step in self.steps[::-1])
        return self._closing_only(next(filter(None, given), ""))

    def after(self, push: PullRequest) -> "Change":
        """Without the work that this push held."""
        steps = [step for step in self.steps if step.started_at > push.created_at]
        reviews = [step for step in self.reviews if step.started_at > push.created_at]
        runs = [run for run in self.runs if any(step.run_id == run.pk for step in steps)]
        runs = runs or self.runs[-1:]
        return Change(runs, steps, reviews, is_first=runs[0].pk != push.delivery_id)

    def _closing_only(self, text: str) -> str:
        return closing_only(" ".join(f"{run.task} {run.inputs}" for run in self.runs), text)

    def _follow_ups_to(self, run: Run) -> list[Run]:
        """Without those that changed no file, such as a question."""
        wrote = {step.run_id for step in self.steps if step.wrote_files}
        later = list(dropwhile(lambda each: each != run, self.runs))
        return [
            each
            for earlier, each in pairwise(later)
            if each.pk in wrote or each.tree_hash != earlier.tree_hash
        ]

    def _written_in(self, run: Run) -> Message | None:
        return next((said for step, said in self._messages[::-1] if step.run_id == run.pk), None)

    @cached_property
    def _messages(self) -> list[tuple[Step, Message]]:
        said = ((step, read_report(self._report_of(step))) for step in self._since_first_edit)
        return [(step, report.message) for step, report in said if report.message]

    def _report_of(self, step: Step) -> str:
        """Of several parts, only the last is asked to speak for the whole."""
        parts = self._parts_of(step)
        return "".join(step.output.partition(parts[-1].heading)[1:]) if parts[1:] else step.output

    def _parts_of(self, step: Step) -> list[Subtask]:
        """Those whose reports the step joined."""
        joined = (plan for plan in self._plans if plan.joined_output == step.output)
        return next((list(plan.subtasks.all()) for plan in joined if step.output), [])

    @cached_property
    def _plans(self) -> list[WorkPlan]:
        plans = WorkPlan.objects.divisions().filter(run__in=self.runs)
        return list(plans.prefetch_related("subtasks"))

    @cached_property
    def _since_first_edit(self) -> list[Step]:
        def wrote(step: Step) -> bool:
            return step.wrote_files or any(part.output_paths for part in self._parts_of(step))

        return list(dropwhile(lambda step: not wrote(step), self.steps))

    def _asked(self) -> Message:
        run = self.runs[0]
        if not self.is_first and self._since_first_edit:
            return Message(f"{self._since_first_edit[0].label}: {run.title}")
        divisions = (self._parts_of(step) for step in self._since_first_edit)
        titles = (" ".join(part.title.split()) for each in divisions if each[1:] for part in each)
        parts = harmless("\n".join(f"- {title}" for title in dict.fromkeys(titles)))
        return Message(run.title, f"{without_data(run.brief)}\n\n{parts}".strip())


def changes_of(run: Run) -> list[Change]:
    """One for each commit that the run has landed, and last the work that it has done since."""
    taken_over = takewhile(lambda other: other.has_unlanded_changes, run.earlier_runs())
    runs = [*reversed(list(taken_over)), run]
    changes = [Change(runs)]
    for each in runs:
        for step in each.steps.filter(kind__in=(*_WORK, "merge", "human-review")):
            is_complete = step.status == Step.Status.COMPLETED
            if step.kind == "human-review":
                changes[-1].reviews.append(step)
            elif is_complete and step.kind in _WORK:
                changes[-1].steps.append(step)
            elif is_complete and step.verdict == "merged":
                changes.append(Change(runs[runs.index(each) :], is_first=False))
    return changes


def unlanded_change(run: Run, push: PullRequest | None = None) -> Change:
    """With ``push``, only what came after that went to the run's pull request."""
    change = changes_of(run)[-1]
    return change.after(push) if push else change
