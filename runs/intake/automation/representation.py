"""What the automation routes give."""

from typing import Any

from rest_framework import serializers

from projects.web.rest.fields import TextOrNull
from runs.intake.automation.consent import project_objection
from runs.intake.automation.events import Forecast
from runs.intake.automation.models import Automation, Firing
from runs.intake.automation.serializers import FiringSerializer
from runs.intake.automation.standing import MISSING, automated_workflows, checks
from workflows.triggers.wording import in_words


class Objected(serializers.Serializer[Any]):
    reason_code = serializers.CharField(source="objection.code", allow_null=True)
    reason = serializers.CharField(source="objection.reason", allow_null=True)


class ReadinessCheck(serializers.Serializer[Any]):
    id = serializers.CharField()
    status = serializers.CharField()
    message = serializers.CharField(source="detail")


class AutomatedWorkflow(Objected):
    workflow_id = serializers.CharField(source="id")
    version = TextOrNull()
    triggers = serializers.SerializerMethodField(help_text="In words.")
    next_slot = serializers.DateTimeField(allow_null=True)
    webhook_path = serializers.CharField(source="webhook.path", allow_null=True)

    def get_triggers(self, automated: Any) -> list[str]:
        return list(map(in_words, automated.workflow.triggers)) if automated.workflow else []


class AutomationStatus(Objected):
    is_active = serializers.BooleanField(source="automation.is_active")
    activated_at = serializers.DateTimeField(source="automation.activated_at", allow_null=True)
    activated_by = serializers.CharField(source="automation.activated_by", allow_null=True)
    anyone_may_comment = serializers.BooleanField(source="automation.anyone_may_comment")
    is_ready = serializers.BooleanField()
    checks = ReadinessCheck(many=True)
    workflows = AutomatedWorkflow(many=True)

    def to_representation(self, instance: Automation) -> dict[str, Any]:
        automated = automated_workflows(instance)
        found = checks(instance.project, automated)
        return super().to_representation(
            {
                "automation": instance,
                "objection": project_objection(instance),
                "is_ready": all(check.status != MISSING for check in found),
                "checks": found,
                "workflows": automated,
            }
        )


class ForecastSerializer(Objected):
    workflow_id = serializers.CharField()
    matches = serializers.BooleanField()
    would_fire = serializers.SerializerMethodField()

    def get_would_fire(self, forecast: Forecast) -> bool:
        return forecast.objection is None


class Forecasts(serializers.Serializer[Any]):
    workflows = ForecastSerializer(many=True)


class DeliveryOutcome(serializers.Serializer[list[Firing]]):
    duplicate = serializers.SerializerMethodField()
    fired_workflow_ids = serializers.SerializerMethodField()

    def get_duplicate(self, firings: list[Firing]) -> bool:
        outcomes = {each.outcome for each in firings}
        return Firing.Outcome.DUPLICATE in outcomes and Firing.Outcome.FIRED not in outcomes

    def get_fired_workflow_ids(self, firings: list[Firing]) -> list[str]:
        return [each.workflow_id for each in firings if each.outcome == Firing.Outcome.FIRED]


class EventOutcome(DeliveryOutcome):
    firings = FiringSerializer(source="*", many=True)


class WebhookOutcome(DeliveryOutcome):
    reason_code = serializers.SerializerMethodField()

    def get_reason_code(self, firings: list[Firing]) -> str | None:
        return firings[0].reason_code or None


class IssuedWebhook(serializers.Serializer[Any]):
    url = serializers.CharField()
    secret = serializers.CharField()
