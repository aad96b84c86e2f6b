"""What the run page shows to one person. The page and its socket render the same templates."""

from collections import defaultdict
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from django.utils.functional import cached_property

from projects.llm.providers.models import Usage
from projects.models import Project, Role
from projects.people.accounts.models import User
from projects.refusals import Refusal
from projects.repository.forge.models import connection_of
from runs.actions.taking_over import may_hand_back, worktree_path
from runs.agents.remembering.description import message_notice, proposed_message
from runs.agents.sources import Source, sources_of
from runs.checks.cautions.caution import Caution, title_of
from runs.checks.gates.rounds import leftovers
from runs.checks.previews.models import Preview
from runs.checks.reviews.models import Comment, FileEdit
from runs.coordinator.outcomes import as_text
from runs.engine.pin import pinned_workflow
from runs.engine.routing.required_gates import current_proofs
from runs.engine.routing.steering import hearings
from runs.landing.delivery.models import TrackedPullRequest
from runs.models import Coordination, Event, PendingRequest, Proof, Run, Steering, Step
from runs.web.diff.run_changes import RunChanges
from runs.web.pages import states
from runs.web.pages.attempts import Attempts, attempts_of
from runs.web.pages.progress import Progress, trace
from runs.web.pages.timeline import NOTES, Chapter, chapters_of, in_order
from runs.web.pages.topology import Topology, topologies_of
from runs.web.waits import state_of
from runs.workspace.sandbox import Backend
from workflows.language import Workflow

TABS = {"changes": "Changes", "activity": "Activity", "plan": "Plan and graph", "cost": "Cost"}


class Word(NamedTuple):
    steering: Steering
    heard: list[tuple[str, datetime]]
    """Each agent, and when it first heard."""


def steering_of(run: Run) -> list[Word]:
    """A parent shows what was said to its children, and a child what was said to its parent."""
    family = Run.objects.family_of(run.pk)
    addressed = Steering.objects.filter(
        run__in=[*family.values_list("pk", flat=True), run.parent_id]
    )
    if run.ended_at:
        addressed = addressed.filter(created_at__lt=run.ended_at)
    if not (said := list(addressed.select_related("run", "created_by"))):
        return []
    heard: dict[int, dict[str, datetime]] = defaultdict(dict)
    events = hearings(run).order_by("created_at")
    for payload, agent, moment in events.values_list("payload", "step__agent_name", "created_at"):
        heard[payload["steeringId"]].setdefault(agent, moment)
    return [Word(steering, list(heard[steering.pk].items())) for steering in said]


class Part(NamedTuple):
    """A child, with the request that it waits on, if any."""

    run: Run
    state: states.State
    pending: PendingRequest | None


class RunPage:
    review_state = states.NEEDS_REVIEW

    def __init__(self, user: User, run: Run) -> None:
        role = run.project.role_of(user) or Role.VIEWER
        self.user = user
        self.run = run
        self.can_act = role >= Role.CONTRIBUTOR
        self.is_owner = role >= Role.OWNER
        self.is_site_admin = user.is_superuser

    @cached_property
    def state(self) -> states.State:
        return state_of(self.run)

    @property
    def may_change(self) -> bool:
        """A retry can resume a failed run in place, and a pull request goes on after its run."""
        if not self.run.ended_at or (self.pull_request and self.pull_request.is_open):
            return True
        return self.run.status in Run.PROBLEMS and self.run.can_be_retried

    @cached_property
    def pull_request(self) -> TrackedPullRequest | None:
        return TrackedPullRequest.objects.filter(deliveries=self.run.pk).first()

    @cached_property
    def runs_of_pull_request(self) -> list[Run]:
        runs = Run.objects.filter(delivery__tracked=self.pull_request).defer("pinned_yaml")
        return list(runs.order_by("created_at"))

    @property
    def pull_request_problem(self) -> str:
        """Why what is shown of it may be old, or nobody answers its feedback."""
        tracked, project = self.pull_request, self.run.project
        if not (tracked and tracked.is_open):
            return ""
        if not tracked.is_reached_by(connection_of(project)):
            return f"The project is no longer connected to {tracked.repository}."
        of_all = Project.objects.filter(pk=project.pk).values_list("poll__problem", flat=True)
        return tracked.problem or of_all.get() or ""

    @property
    def context(self) -> dict[str, object]:
        return {"page": self, "run": self.run, "project": self.run.project}

    @cached_property
    def pending(self) -> PendingRequest | None:
        """Only if it goes with the run as that was read, which may since have moved on."""
        request = self.run.pending_request()
        if request and request.kind == PendingRequest.Kind.CHILD_WORK:
            return None
        return request if request and request.kind == self.run.status_reason else None

    @cached_property
    def parts(self) -> list[Part]:
        requests = PendingRequest.objects.filter(run__parent=self.run, closed_at=None)
        waits = {(each.run_id, each.kind): each for each in requests.select_related("step")}
        return [
            Part(child, states.run_state(child), waits.get((child.pk, child.status_reason)))
            for child in self.run.children.select_related("subtask").order_by("created_at")
        ]

    @cached_property
    def coordination(self) -> Coordination | None:
        return Coordination.objects.filter(run=self.run).first()

    @property
    def reading(self) -> str:
        """The outcome, once it stands."""
        settled = self.coordination
        return as_text(settled.spec) if settled and settled.confirmed_at else ""

    @cached_property
    def plans(self) -> list[Topology]:
        return topologies_of(self.run)

    @cached_property
    def attempts(self) -> list[Attempts]:
        nodes = self.workflow.nodes if self.workflow else ()
        return attempts_of(self.run, {node.id: node.label for node in nodes if node.attempts > 1})

    @cached_property
    def steering(self) -> list[Word]:
        return steering_of(self.run)

    @property
    def review(self) -> PendingRequest | None:
        is_review = self.pending and self.pending.kind == PendingRequest.Kind.REVIEW
        return self.pending if is_review else None

    @property
    def can_review(self) -> bool:
        return self.can_act and bool(self.review) and not self.run.taken_over_at

    @property
    def decision_version(self) -> str:
        """While this stays the same, an update leaves the forms for the decision alone."""
        return f"{self.pending and self.pending.pk}:{bool(self.run.taken_over_at)}"

    @property
    def call(self) -> str:
        """The id of what waits for a person, other than a review, which the bar itself holds."""
        if not self.can_act or self.run.ended_at or self.can_review:
            return ""
        if self.state.tone != "attention":
            return ""
        return "request" if self.pending or self.run.taken_over_at else "requests-of-parts"

    @property
    def tabs(self) -> dict[str, str]:
        """A child has neither plan nor graph."""
        return {
            name: label for name, label in TABS.items() if name != "plan" or not self.run.parent_id
        }

    @property
    def first_tab(self) -> str:
        run = self.run
        if self.review or (run.ended_at and run.has_changes and run.status not in Run.PROBLEMS):
            return "changes"
        return "plan" if run.status_reason == PendingRequest.Kind.CHILD_WORK else "activity"

    @cached_property
    def commit_message(self) -> str:
        return proposed_message(self.run) if self.run.has_unlanded_changes else ""

    @cached_property
    def commit_message_notice(self) -> str:
        return message_notice(self.run)

    @cached_property
    def comments(self) -> list[Comment]:
        """The open review's, and those of the last before it that had any."""
        comments = list(self.run.comments.select_related("created_by", "feedback"))
        now = self.review.step_id if self.review else None
        last = max((each.step_id for each in comments if each.step_id != now), default=0)
        return [each for each in comments if each.step_id >= last]

    @property
    def has_general_comments(self) -> bool:
        return any(not comment.path for comment in self.comments)

    @property
    def answer_count(self) -> int:
        return sum(bool(comment.answer) for comment in self.comments)

    @cached_property
    def file_edits(self) -> list[FileEdit]:
        edits = FileEdit.objects.filter(step=self.review.step_id) if self.review else None
        return list(edits.select_related("created_by").defer("text")) if edits is not None else []

    @cached_property
    def worktree_path(self) -> Path | None:
        """Once the agents have stopped."""
        return worktree_path(self.run) if self.run.pending_request() else None

    @property
    def can_hand_back(self) -> bool:
        return may_hand_back(self.user, self.run)

    @cached_property
    def chapters(self) -> list[Chapter]:
        return chapters_of(self.run)

    @property
    def timeline(self) -> list[Chapter | Event]:
        notes = self.run.events.filter(step=None, type__in=NOTES)
        return in_order(self.chapters, list(notes))

    @cached_property
    def open_chapter(self) -> Chapter | None:
        """The step that is at work, or the one that ended the run badly."""
        worked = [chapter for chapter in self.chapters if chapter.step.kind != "terminal"]
        worked = [chapter for chapter in worked if not chapter.step.is_carried_over]
        ended_well = self.run.ended_at and not self.run.is_unsuccessful
        if not worked or ended_well or self.review:
            return None
        side_by_side = worked[-1 - worked[-1].step.place :]
        return next((each for each in side_by_side if not each.step.is_passed_through), worked[-1])

    @property
    def report(self) -> Chapter | None:
        """The last word of an agent that worked on the task."""
        reports = [c for c in self.chapters if c.step.kind in Step.AUTHORING and c.step.output]
        return reports[-1] if reports else None

    @cached_property
    def workflow(self) -> Workflow | None:
        try:
            return pinned_workflow(self.run)
        except Refusal:
            return None

    @cached_property
    def progress(self) -> Progress:
        return trace(self.workflow, self.chapters, self.plans)

    @cached_property
    def proofs(self) -> list[Proof]:
        """The gates' last words on the present tree, and the checks of the merge that landed."""
        proofs = list(current_proofs(self.run).values())
        if self.run.landed_commit and not self.run.has_unlanded_changes:
            merge = self.run.steps.filter(kind="merge", verdict="merged", status="completed").last()
            proofs += merge.proofs.exclude(tree_hash=self.run.tree_hash) if merge else []
        return proofs

    @cached_property
    def void_proofs(self) -> list[Proof]:
        """A pass of the checks that a later step took over is not among them."""
        earlier = self.run.proofs.exclude(pk__in=[proof.pk for proof in self.proofs])
        checks = (proof for proof in self.proofs if proof.kind == Proof.Kind.CHECKS)
        same = attrgetter("key", "tree_hash", "result", "commands")
        standing = [same(proof) for proof in checks]
        return [p for p in earlier.select_related("step", "approver") if same(p) not in standing]

    @property
    def caveats(self) -> list[Proof]:
        doubtful = (Proof.Result.UNVERIFIED, Proof.Result.FLAGGED)
        current = {p.key: p for p in self.proofs if p.result in doubtful}
        return list(dict.fromkeys([*current.values(), *leftovers(self.run)]))

    @property
    def cautions(self) -> list[tuple[str, Caution]]:
        found = self.review.details.get("cautions", ()) if self.review else ()
        return [(title_of(caution), caution) for caution in found]

    @cached_property
    def preview(self) -> Preview | None:
        return Preview.objects.of(self.run).last()

    @cached_property
    def sources(self) -> list[Source]:
        return sources_of(self.run)

    @cached_property
    def usage(self) -> Usage:
        return self.run.usage()

    @cached_property
    def sandbox(self) -> Backend | None:
        kinds = Backend.__subclasses__()
        return next((kind() for kind in kinds if kind.name == self.run.sandbox), None)

    @cached_property
    def retry(self) -> Run | None:
        return self.run.retries.first() if self.run.is_unsuccessful else None

    @cached_property
    def follow_up(self) -> Run | None:
        return self.run.follow_ups.first()

    @cached_property
    def forks(self) -> list[Run]:
        return list(Run.objects.filter(forked_from__run=self.run).select_related("forked_from"))

    @cached_property
    def changes(self) -> RunChanges:
        return RunChanges(self.user, self.run, self.review, self.can_review)
