from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from projects.models import Project, Role
from projects.people.project_view import ProjectView
from projects.refusals import Refusal
from projects.web.openapi.errors import errors
from workflows.api import representation
from workflows.api.shapes import (
    TriggerChangeSerializer,
    TriggerSerializer,
    WorkflowTriggersSerializer,
)
from workflows.api.workflows import EXPECTED_DIGEST
from workflows.language.trigger_grammar import TRIGGER_FIELDS
from workflows.library.listing import get_listed
from workflows.triggers import actions


class Triggers(ProjectView):
    """A workflow's triggers. A write may name the file's version in `?expected_digest=`."""

    write_role = Role.CONTRIBUTOR

    @extend_schema(
        summary="Read a workflow's triggers",
        responses={200: WorkflowTriggersSerializer, **errors(422)},
    )
    def get(self, request: Request, project_id: UUID, key: str) -> Response:
        return _triggers(self.project, key)

    @extend_schema(
        parameters=[EXPECTED_DIGEST],
        request=TriggerSerializer,
        responses=WorkflowTriggersSerializer,
    )
    def put(self, request: Request, project_id: UUID, key: str) -> Response:
        """Add a trigger, or replace the one of its type."""
        entry = get_listed(self.project, key).entry
        trigger = actions.checked_trigger(dict(request.data))
        actions.set_trigger(self.user, self.project, entry, trigger, digest=_digest(request))
        return _triggers(self.project, key)

    @extend_schema(
        parameters=[EXPECTED_DIGEST],
        request=TriggerChangeSerializer,
        responses=WorkflowTriggersSerializer,
    )
    def patch(self, request: Request, project_id: UUID, key: str) -> Response:
        """Change some fields of a trigger. Null clears one."""
        entry, changes = get_listed(self.project, key).entry, dict(request.data)
        actions.amend_trigger(self.user, self.project, entry, changes, digest=_digest(request))
        return _triggers(self.project, key)

    @extend_schema(
        parameters=[EXPECTED_DIGEST, OpenApiParameter("type", enum=list(TRIGGER_FIELDS))],
        responses={200: WorkflowTriggersSerializer},
    )
    def delete(self, request: Request, project_id: UUID, key: str) -> Response:
        """Remove the trigger of `?type=`, or else all of them."""
        entry, trigger_type = get_listed(self.project, key).entry, request.query_params.get("type")
        if trigger_type == "":
            raise Refusal("trigger_invalid", "Give 'type' a value, or leave it out to remove all.")
        actions.remove_trigger(
            self.user, self.project, entry, trigger_type or "", digest=_digest(request)
        )
        return _triggers(self.project, key)


def _digest(request: Request) -> str | None:
    return request.query_params.get("expected_digest")


def _triggers(project: Project, key: str) -> Response:
    listed = get_listed(project, key)
    listed.entry.valid_workflow()
    summary = representation.summary(listed)
    shown = {name: summary[name] for name in ("trigger", "triggers", "warnings")}
    return Response({**shown, "digest": listed.entry.digest})
