"""Going on from a run in a new one: forks and follow-ups."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from projects.llm.providers.selection import MAX_NAME_LENGTH
from projects.web.rest.bodies import validated
from projects.web.rest.fields import Texts
from runs import actions
from runs.actions.forks.comparing import sides_of
from runs.models import Run
from runs.web.access import RunView
from runs.web.api.files import whole_diff
from runs.web.api.serializers import ProofSerializer, RunSummarySerializer, UsageSerializer
from runs.web.starting.serializers import AttachingSerializer, unknown_fields


class NewRunSerializer(RunSummarySerializer):
    warnings = serializers.SerializerMethodField(help_text="One for each field that was ignored.")

    class Meta(RunSummarySerializer.Meta):
        fields = [*RunSummarySerializer.Meta.fields, "warnings"]

    def get_warnings(self, run: Run) -> list[str]:
        return list(self.context["warnings"])


def _created(run: Run, warnings: list[str]) -> Response:
    return Response(NewRunSerializer(run, context={"warnings": warnings}).data, status=201)


class ForkRequestSerializer(serializers.Serializer[Any]):
    """What is left out stays as it was."""

    step_id = serializers.IntegerField(
        min_value=1, max_value=2**63 - 1, help_text="The `id` of one of the run's `steps`."
    )
    task = serializers.CharField(required=False, help_text="Replaces the run's task.")
    prompt = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="Replaces the prompt of the step, which must be a drawn prompt or composed node.",
    )
    model = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=MAX_NAME_LENGTH,
        help_text="The model of every agent from here on. Empty for each one's usual model.",
    )


class ComparedRunSerializer(serializers.Serializer[Any]):
    run = RunSummarySerializer()
    prompt = serializers.CharField(allow_null=True, help_text="Of the step at which they parted.")
    models = Texts(source="run.models_used")
    usage = UsageSerializer()
    usage_since_fork = UsageSerializer(
        allow_null=True, help_text="Without what a source paid for the steps before its fork."
    )
    proofs = ProofSerializer(many=True)
    diff = serializers.CharField(allow_null=True, help_text="Null if git cannot read it.")
    diff_truncated = serializers.BooleanField()


class RunComparisonSerializer(serializers.Serializer[Any]):
    fork_step_id = serializers.IntegerField(
        allow_null=True, help_text="The step at which the two parted, if they did."
    )
    runs = ComparedRunSerializer(many=True, help_text="The two, in the order of the path.")


class Fork(RunView):
    @extend_schema(
        summary="Take a step again in a new run",
        request=ForkRequestSerializer,
        responses={201: NewRunSerializer},
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(ForkRequestSerializer, request.data)
        step = get_object_or_404(self.run.steps, pk=body.pop("step_id"))
        run = actions.fork_run(self.user, step, **body)
        return _created(run, unknown_fields(ForkRequestSerializer, request.data))


class Compare(RunView):
    @extend_schema(summary="Compare two runs' changes and costs", responses=RunComparisonSerializer)
    def get(self, request: Request, run_id: UUID, other_id: UUID) -> Response:
        sides = sides_of(self.run, other_id)
        facts = ("run", "prompt", "usage", "usage_since_fork", "proofs")
        runs = [
            {name: getattr(side, name) for name in facts} | whole_diff(side.run) for side in sides
        ]
        point = sides[0].point
        return Response(
            RunComparisonSerializer({"fork_step_id": point and point.pk, "runs": runs}).data
        )


class FollowUpSerializer(AttachingSerializer):
    prompt = serializers.CharField(help_text="What should happen next.")


class FollowUp(RunView):
    @extend_schema(
        summary="Continue an ended run in a new one",
        request=FollowUpSerializer,
        responses={201: NewRunSerializer},
    )
    def post(self, request: Request, run_id: UUID) -> Response:
        body = validated(FollowUpSerializer, request.data)
        run = actions.follow_up_run(self.user, self.run, body["prompt"], body["attachments"])
        return _created(run, unknown_fields(FollowUpSerializer, request.data))
