from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import (
    extend_schema,
    extend_schema_view,
)
from rest_framework import serializers, status
from rest_framework.generics import GenericAPIView, ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from projects.access import acting_user, get_project
from projects.models import Role
from projects.policies.reading import read_settings
from projects.policies.serializers import CommandsSerializer
from projects.rest.fields import Texts
from runs.trials import actions
from runs.trials.models import Result, Trial


class NewTrialSerializer(CommandsSerializer):
    without_sandbox = serializers.BooleanField()


class ResultSerializer(serializers.ModelSerializer[Result]):
    class Meta:
        model = Result
        fields = [
            "phase",
            "command",
            "exit_code",
            "output",
            "truncated",
            "timed_out",
            "ceiling",
            "seconds",
        ]


class TrialSerializer(serializers.ModelSerializer[Trial]):
    trial_id = serializers.UUIDField(source="pk")
    setup = Texts()
    checks = Texts()
    results = ResultSerializer(many=True)

    class Meta:
        model = Trial
        fields = [
            "trial_id",
            "status",
            "explanation",
            "branch",
            "commit",
            "sandbox",
            "setup",
            "checks",
            "results",
            "created_at",
            "ended_at",
        ]


class TrialsOfProject(GenericAPIView[Trial]):
    serializer_class = TrialSerializer
    lookup_url_kwarg = "trial_id"

    def get_queryset(self) -> QuerySet[Trial]:
        project = get_project(acting_user(self.request), self.kwargs["project_id"])
        return project.trials.settled().prefetch_related("results")


@extend_schema_view(get=extend_schema(summary="List trials of setup and checks"))
class TrialListView(TrialsOfProject, ListAPIView[Trial]):
    @extend_schema(
        summary="Try setup and checks", request=NewTrialSerializer, responses={202: TrialSerializer}
    )
    def post(self, request: Request, project_id: UUID) -> Response:
        """Start a trial. A list that the body leaves out is the saved one."""
        user = acting_user(request)
        project = get_project(user, project_id, Role.OWNER)
        body = NewTrialSerializer(data=request.data, partial=True)
        body.is_valid(raise_exception=True)
        saved = read_settings(project)
        commands = {"setup": saved.setup, "checks": saved.default_checks, **body.validated_data}
        trial = actions.start_trial(user, project, **commands)
        return Response(self.get_serializer(trial).data, status.HTTP_202_ACCEPTED)


@extend_schema_view(get=extend_schema(summary="Read a trial"))
class TrialView(TrialsOfProject, RetrieveAPIView[Trial]):
    pass


class CancelView(TrialsOfProject):
    @extend_schema(summary="Cancel a trial")
    def post(self, request: Request, project_id: UUID, trial_id: UUID) -> Response:
        trial = self.get_object()
        actions.cancel_trial(acting_user(request), trial)
        return Response(self.get_serializer(trial).data)
