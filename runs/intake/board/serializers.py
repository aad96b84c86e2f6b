from typing import Any, Literal
from uuid import UUID

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from projects.web.rest.fields import TextOrNull, one_of
from runs.intake.board.columns import Card, Column, Stage
from runs.intake.board.dependencies import Wait, WaitState, waits_of
from runs.intake.board.models import SETTINGS, Board, Task
from runs.landing.delivery.models import TrackedPullRequest
from runs.models import Run
from runs.web.api.serializers import OptionalText, PendingRequestSerializer


class TaskEditSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(required=False, allow_blank=True)
    description = OptionalText()
    inputs = serializers.DictField(required=False, allow_null=True)
    waits_for = serializers.UUIDField(
        required=False,
        allow_null=True,
        help_text="Another task, whose work must land before this one starts. Null ends the wait.",
    )

    def validate_waits_for(self, task_id: UUID | None) -> UUID | str:
        return task_id or ""


class CaptureSerializer(TaskEditSerializer):
    title = serializers.CharField(allow_blank=True)
    external_id = OptionalText()
    workflow_id = OptionalText(source="workflow")


class MoveSerializer(serializers.Serializer[Any]):
    target_index = serializers.IntegerField(min_value=0, default=None, allow_null=True)


class ReorderSerializer(serializers.Serializer[Any]):
    target_index = serializers.IntegerField(min_value=0)


class OverrideSerializer(serializers.Serializer[Any]):
    workflow_id = OptionalText(default="")
    inputs = serializers.DictField(required=False, allow_null=True)


class RunNowSerializer(serializers.Serializer[Any]):
    inputs = serializers.DictField(required=False, allow_null=True)


class PickupSettingsSerializer(serializers.ModelSerializer[Board]):
    class Meta:
        model = Board
        fields = SETTINGS


class TaskWaitSerializer(serializers.Serializer[Wait]):
    state = serializers.ChoiceField(WaitState.choices)
    message = serializers.CharField()


class TaskSerializer(serializers.ModelSerializer[Task]):
    task_id = serializers.UUIDField(source="pk")
    external_id = TextOrNull()
    order_key = serializers.CharField(read_only=True)
    run_id = serializers.UUIDField(source="current_run.pk", read_only=True, allow_null=True)
    workflow_override_id = TextOrNull(source="workflow_id")
    problem_code = TextOrNull()
    problem = TextOrNull()
    waits_for = serializers.UUIDField(source="waits_for_id", allow_null=True)
    wait = serializers.SerializerMethodField()

    class Meta:
        model = Task
        fields = [
            "task_id",
            "project_id",
            "title",
            "description",
            "external_id",
            "state",
            "order_key",
            "run_id",
            "workflow_override_id",
            "inputs",
            "problem_code",
            "problem",
            "waits_for",
            "wait",
            "created_at",
            "archived_at",
        ]

    @extend_schema_field(TaskWaitSerializer(allow_null=True))
    def get_wait(self, task: Task) -> Any:
        wait = waits_of([task]).get(task.pk)
        return wait and TaskWaitSerializer(wait).data


class TaskQuerySerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Task.State.choices, required=False)
    archived = serializers.BooleanField(default=False)


class TaskCardSerializer(serializers.Serializer[Card]):
    kind = serializers.ChoiceField(["task"], default="task")
    title = serializers.CharField()
    task_id = serializers.UUIDField(source="subject.pk")
    state = serializers.ChoiceField(Task.State.choices, source="subject.state")
    order_key = serializers.CharField(source="subject.order_key", read_only=True)
    workflow_override_id = TextOrNull(source="subject.workflow_id")
    problem = TextOrNull(source="subject.problem")
    waits_for = serializers.UUIDField(source="subject.waits_for_id", allow_null=True)
    wait = TaskWaitSerializer(allow_null=True)


class CardRequestSerializer(PendingRequestSerializer):
    class Meta(PendingRequestSerializer.Meta):
        fields = [*PendingRequestSerializer.Meta.fields, "run_id"]


class RunCardSerializer(serializers.Serializer[Card]):
    kind = serializers.ChoiceField(["run"], default="run")
    title = serializers.CharField()
    task_id = serializers.UUIDField(source="task.pk", allow_null=True)
    run_id = serializers.UUIDField(source="subject.pk")
    status = serializers.ChoiceField(Run.Status.choices, source="subject.status")
    status_reason = TextOrNull(source="subject.status_reason")
    workflow_id = TextOrNull(source="subject.workflow_id")
    pull_request_state = serializers.ChoiceField(
        TrackedPullRequest.State.values, source="subject.pull_request_state", allow_null=True
    )
    pending_requests = CardRequestSerializer(source="requests", many=True)


@extend_schema_field(one_of(TaskCardSerializer, RunCardSerializer))
class CardField(serializers.Field[Card, Any, Any, Any]):
    def to_representation(self, value: Card) -> Any:
        shape = TaskCardSerializer if isinstance(value.subject, Task) else RunCardSerializer
        return shape(value).data


class StageSerializer(serializers.Serializer[Column]):
    id = serializers.ChoiceField(Stage.values, source="stage.value")
    label = serializers.CharField(source="stage.label")  # type: ignore[assignment]


class ColumnSerializer(StageSerializer):
    kind = serializers.SerializerMethodField()
    total_count = serializers.IntegerField(source="total")
    cards = serializers.ListField(child=CardField())

    def get_kind(self, column: Column) -> Literal["intake", "workflow"]:
        return "intake" if column.is_intake else "workflow"


class BoardSerializer(serializers.Serializer[Any]):
    project_id = serializers.UUIDField()
    columns = ColumnSerializer(many=True)


class StagesSerializer(serializers.Serializer[Any]):
    available = serializers.BooleanField(default=True)
    stages = StageSerializer(many=True)
    columns = ColumnSerializer(many=True)


class MovedSerializer(serializers.Serializer[Any]):
    moved = serializers.IntegerField()


class TaskIdSerializer(serializers.Serializer[Task]):
    task_id = serializers.UUIDField(source="pk")


class RunIdSerializer(serializers.Serializer[Run]):
    run_id = serializers.UUIDField(source="pk")
