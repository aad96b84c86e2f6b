from typing import Any

from rest_framework import serializers

from runs.intake.automation.models import Firing
from runs.web.api.serializers import OptionalText


class WorkflowEventSerializer(serializers.Serializer[Any]):
    event_name = serializers.CharField(max_length=255)
    dedupe_key = OptionalText(max_length=255, default="")
    payload = serializers.DictField(default=dict, allow_null=True)
    inputs = serializers.DictField(default=dict, allow_null=True)


class WorkflowConfirmationSerializer(serializers.Serializer[Any]):
    workflow_id = serializers.CharField(max_length=255)
    version = serializers.CharField(max_length=80)


class CommentPolicySerializer(serializers.Serializer[Any]):
    anyone_may_comment = serializers.BooleanField()


class FilterSerializer(serializers.Serializer[Any]):
    workflow_id = serializers.CharField(required=False)
    outcome = serializers.ChoiceField(Firing.Outcome.choices, required=False)


class FiringSerializer(serializers.ModelSerializer[Firing]):
    task_id = serializers.UUIDField(read_only=True, allow_null=True)
    run_id = serializers.UUIDField(source="task.run_id", read_only=True, allow_null=True)
    earlier_task_id = serializers.UUIDField(read_only=True, allow_null=True)
    earlier_run_id = serializers.UUIDField(
        source="earlier_task.run_id", read_only=True, allow_null=True
    )

    class Meta:
        model = Firing
        fields = [
            "id",
            "workflow_id",
            "source",
            "cause",
            "subject",
            "url",
            "slot",
            "outcome",
            "reason_code",
            "reason",
            "depth",
            "task_id",
            "run_id",
            "earlier_task_id",
            "earlier_run_id",
            "created_at",
        ]
