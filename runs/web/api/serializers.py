from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from memory.decisions.inbox import MAX_PROMOTED
from projects.models import Role
from runs.actions.reviewing import MAX_COMMENTS
from runs.actions.taking_over import worktree_path
from runs.agents.remembering.description import proposed_message
from runs.agents.sources import sources_of
from runs.checks.cautions.caution import Code
from runs.engine.pull_requests import pull_request_of
from runs.engine.routing.required_gates import current_proofs
from runs.landing.delivery.models import TrackedPullRequest
from runs.models import Event, PendingRequest, Proof, Run, Step, WorkPlan

CAUTION_SCHEMA = {
    "type": "object",
    "required": ["code", "message", "paths"],
    "properties": {
        "code": {"type": "string", "enum": Code.values},
        "message": {"type": "string", "description": "Plain text."},
        "paths": {"type": "array", "items": {"type": "string"}},
    },
}


class OptionalText(serializers.CharField):
    """Null and the empty string both mean none."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, allow_blank=True, allow_null=True, **options)

    def run_validation(self, *args: Any, **kwargs: Any) -> str:
        return super().run_validation(*args, **kwargs) or ""


class EventSerializer(serializers.ModelSerializer[Event]):
    payload = serializers.DictField(help_text="Its keys depend on the type.")

    class Meta:
        model = Event
        fields = ["sequence", "type", "payload", "created_at"]


@extend_schema_field(
    {
        "type": "object",
        "additionalProperties": {},
        "properties": {"cautions": {"type": "array", "items": CAUTION_SCHEMA}},
    }
)
class DetailsField(serializers.DictField):
    pass


class PendingRequestSerializer(serializers.ModelSerializer[PendingRequest]):
    request_id = serializers.UUIDField(source="pk")
    details = DetailsField(help_text="Its keys depend on the kind. A review has `cautions`.")

    class Meta:
        model = PendingRequest
        fields = ["request_id", "kind", "message", "details", "wake_at", "created_at"]


class ProofSerializer(serializers.ModelSerializer[Proof]):
    approver = serializers.CharField(source="approver.username", allow_null=True)

    class Meta:
        model = Proof
        fields = [
            *("kind", "name", "result", "cause", "tree_hash", "note", "commands"),
            *("approver", "created_at"),
        ]


class StepSerializer(serializers.ModelSerializer[Step]):
    class Meta:
        model = Step
        fields = [
            *("id", "node_id", "visit", "kind", "label", "agent_name"),
            *("status", "verdict", "output", "is_carried_over", "started_at", "ended_at"),
        ]


class SourceSerializer(serializers.Serializer[Any]):
    url = serializers.CharField()
    title = serializers.CharField(help_text="The page's own, so untrusted.")


class UsageSerializer(serializers.Serializer[Any]):
    calls = serializers.IntegerField()
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cache_read_tokens = serializers.IntegerField(help_text="Part of `input_tokens`.")
    cache_write_tokens = serializers.IntegerField(help_text="Part of `input_tokens`.")
    cost = serializers.DecimalField(None, None, allow_null=True)
    unpriced_calls = serializers.IntegerField()


class AssemblySerializer(serializers.ModelSerializer[WorkPlan]):
    work_plan_id = serializers.IntegerField(source="pk")
    integration_branch = serializers.CharField(source="run.worktree_branch")
    included_child_run_ids = serializers.SerializerMethodField()

    class Meta:
        model = WorkPlan
        fields = [
            *("work_plan_id", "node_id", "integration_branch", "base_commit", "tree_hash"),
            "included_child_run_ids",
        ]

    def get_included_child_run_ids(self, plan: WorkPlan) -> list[str]:
        return [str(subtask.child_id) for subtask in plan.subtasks.exclude(child=None)]


class ForkPointSerializer(serializers.Serializer[Any]):
    run_id = serializers.UUIDField()
    step_id = serializers.IntegerField(source="pk")


class RunSummarySerializer(serializers.ModelSerializer[Run]):
    run_id = serializers.UUIDField(source="pk")
    project_id = serializers.UUIDField()
    parent_run_id = serializers.UUIDField(source="parent_id", allow_null=True)
    result = serializers.CharField(source="status_message")
    forked_from = ForkPointSerializer(allow_null=True)

    class Meta:
        model = Run
        fields = [
            *("run_id", "project_id", "task", "workflow_id", "status", "status_reason", "result"),
            *("target_branch", "worktree_branch", "tree_hash", "landed_commit", "retried_from"),
            *("follows", "forked_from", "reverts"),
            *("parent_run_id", "created_at", "started_at", "ended_at"),
        ]


class WorktreeSerializer(serializers.Serializer[Any]):
    run_id = serializers.UUIDField(source="pk")
    status = serializers.ChoiceField(Run.Status.values)
    taken_over_by = serializers.CharField(source="taken_over_by.username", allow_null=True)
    worktree_path = serializers.SerializerMethodField()

    def get_worktree_path(self, run: Run) -> str | None:
        role = run.project.role_of(self.context["request"].user) or Role.VIEWER
        path = worktree_path(run) if role >= Role.CONTRIBUTOR else None
        return str(path) if path else None


class RunSerializer(RunSummarySerializer, WorktreeSerializer):
    commit_message = serializers.SerializerMethodField()
    pending_request = PendingRequestSerializer(allow_null=True)
    inputs = serializers.DictField()
    context = serializers.DictField()  # type: ignore[assignment]
    steps = StepSerializer(many=True)
    usage = UsageSerializer()
    proofs = serializers.SerializerMethodField()
    sources = serializers.SerializerMethodField()
    pull_request_url = serializers.SerializerMethodField()
    pull_request_state = serializers.ChoiceField(TrackedPullRequest.State.values, allow_null=True)
    coordinator_status = serializers.CharField(source="plans.last.reported_status", allow_null=True)
    coordinator_status_reason = serializers.CharField(
        source="plans.last.stop_reason", allow_null=True
    )
    assembly = serializers.SerializerMethodField()

    class Meta(RunSummarySerializer.Meta):
        fields = [
            *RunSummarySerializer.Meta.fields,
            *("summary", "pin_digest", "base_commit", "sandbox", "last_sequence"),
            *("inputs", "context", "commit_message", "taken_over_by", "worktree_path"),
            "uncommitted_work",
            *(
                "pending_request",
                "pull_request_url",
                "pull_request_state",
                "steps",
                "proofs",
                "sources",
                "usage",
            ),
            *("coordinator_status", "coordinator_status_reason", "assembly"),
        ]

    def get_commit_message(self, run: Run) -> str | None:
        return proposed_message(run) if run.has_changes else None

    def get_pull_request_url(self, run: Run) -> str | None:
        pull_request = pull_request_of(run)
        return pull_request.url if pull_request else None

    @extend_schema_field(AssemblySerializer(allow_null=True))
    def get_assembly(self, run: Run) -> Any:
        plan = run.plans.divisions().exclude(kind=WorkPlan.Kind.FAN).last()
        is_assembled = plan and plan.status == WorkPlan.Status.COMPLETE
        return AssemblySerializer(plan).data if is_assembled else None

    @extend_schema_field(SourceSerializer(many=True))
    def get_sources(self, run: Run) -> Any:
        return SourceSerializer(sources_of(run), many=True).data

    @extend_schema_field(ProofSerializer(many=True))
    def get_proofs(self, run: Run) -> Any:
        return ProofSerializer(list(current_proofs(run).values()), many=True).data


class RunWithDiffSerializer(RunSerializer):
    diff = serializers.CharField(allow_null=True, help_text="Null if the repository has moved.")
    diff_truncated = serializers.BooleanField()

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "diff", "diff_truncated"]


class RunStateSerializer(serializers.Serializer[Any]):
    run_id = serializers.UUIDField(source="pk")
    status = serializers.ChoiceField(Run.Status.values)


class StartedRunSerializer(RunStateSerializer):
    warnings = serializers.ListField(child=serializers.CharField())


class CancelledRunSerializer(RunStateSerializer):
    cancelled = serializers.BooleanField()
    already_terminal = serializers.BooleanField()


class RetriedRunSerializer(RunStateSerializer):
    retried_from = serializers.UUIDField()
    resumed = serializers.BooleanField(help_text="The same run goes on, and no new one was made.")


class LineCommentSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(max_length=4096)
    line = serializers.IntegerField(min_value=1, max_value=999_999_999)
    side = serializers.ChoiceField(["old", "new"], default="new")
    text = serializers.CharField()


class FeedbackSerializer(serializers.Serializer[Any]):
    comments = serializers.ListField(
        child=LineCommentSerializer(), default=list, max_length=MAX_COMMENTS
    )
    tree_hash = OptionalText(default="")
    commit_message = OptionalText(default="")


class ReviewSerializer(FeedbackSerializer):
    approved = serializers.BooleanField(default=None, allow_null=True)
    request_changes = serializers.BooleanField(default=False)
    decisions = serializers.ListField(
        child=serializers.IntegerField(),
        default=list,
        max_length=MAX_PROMOTED,
        help_text="The ids in `details.decisions` that an owner's approval makes binding.",
    )
    feedback = OptionalText(default="")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        match attrs["approved"], attrs["request_changes"]:
            case True, True:
                raise serializers.ValidationError("Send approved or request_changes, not both.")
            case _, True:
                verdict = "request-changes"
            case None, _:
                raise serializers.ValidationError(
                    "Send approved: true or false, or request_changes."
                )
            case approved, _:
                verdict = "approved" if approved else "declined"
        return {**attrs, "verdict": verdict}


class RequestChangesSerializer(FeedbackSerializer):
    comment = serializers.CharField(default="", allow_blank=True)


class RequestIdSerializer(serializers.Serializer[Any]):
    request_id = serializers.UUIDField()


class ToolApprovalSerializer(RequestIdSerializer):
    scope = serializers.ChoiceField(["once", "run"], default="once")


class AnswerSerializer(serializers.Serializer[Any]):
    answer = serializers.CharField()


class EventQuerySerializer(serializers.Serializer[Any]):
    type = serializers.CharField(default="")
    after = serializers.IntegerField(default=0, min_value=0, max_value=2**31 - 1)
    limit = serializers.IntegerField(default=1000, min_value=1, max_value=1000)
