from typing import Any
from uuid import UUID

from rest_framework import serializers

from runs.api.serializers import PendingRequestSerializer
from runs.board.columns import Card, Column
from runs.board.models import SETTINGS, Board, Task


class OptionalText(serializers.CharField):
    """Null and the empty string both mean none. It is read as the one and written as the other."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, allow_blank=True, allow_null=True, **options)

    def run_validation(self, *args: Any, **kwargs: Any) -> str:
        return super().run_validation(*args, **kwargs) or ""

    def to_representation(self, value: str) -> Any:
        return value or None


class EditSerializer(serializers.Serializer[Any]):
    title = serializers.CharField(required=False, allow_blank=True)
    description = OptionalText()


class CaptureSerializer(EditSerializer):
    title = serializers.CharField(allow_blank=True)
    external_id = OptionalText()


class MoveSerializer(serializers.Serializer[Any]):
    target_index = serializers.IntegerField(min_value=0, default=None, allow_null=True)


class ReorderSerializer(serializers.Serializer[Any]):
    target_index = serializers.IntegerField(min_value=0)


class OverrideSerializer(serializers.Serializer[Any]):
    workflow_id = OptionalText(default="")


class SettingsSerializer(serializers.ModelSerializer[Board]):
    class Meta:
        model = Board
        fields = SETTINGS


class TaskSerializer(serializers.ModelSerializer[Task]):
    task_id = serializers.UUIDField(source="pk")
    external_id = OptionalText()
    order_key = serializers.SerializerMethodField()
    run_id = serializers.SerializerMethodField()
    workflow_override_id = OptionalText(source="workflow_id")
    problem_code = OptionalText()
    problem = OptionalText()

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
            "problem_code",
            "problem",
            "created_at",
            "archived_at",
        ]

    def get_order_key(self, task: Task) -> str:
        return order_key(task)

    def get_run_id(self, task: Task) -> UUID | None:
        run = task.current_run()
        return run.pk if run else None


def order_key(task: Task) -> str:
    """Text that sorts as the rank does."""
    return f"{task.rank:010}"


def describe_column(column: Column) -> dict[str, object]:
    return {
        "id": column.stage.value,
        "kind": "intake" if column.is_intake else "workflow",
        "label": column.stage.label,
        "total_count": column.total,
        "cards": [_describe_card(card) for card in column.cards],
    }


def _describe_card(card: Card) -> dict[str, object]:
    subject = card.subject
    shared = {"title": card.title, "task_id": card.task and card.task.pk}
    if isinstance(subject, Task):
        return shared | {
            "kind": "task",
            "state": subject.state,
            "order_key": order_key(subject),
            "workflow_override_id": subject.workflow_id or None,
            "problem": subject.problem or None,
        }
    return shared | {
        "kind": "run",
        "run_id": subject.pk,
        "status": subject.status,
        "status_reason": subject.status_reason or None,
        "workflow_id": subject.workflow_id or None,
        "pending_requests": [
            {**PendingRequestSerializer(request).data, "run_id": request.run_id}
            for request in card.requests
        ],
    }
