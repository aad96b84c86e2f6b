"""What memory's routes share. Beside a person's token, they take a run credential."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404
from django.utils.functional import cached_property
from rest_framework import serializers
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response

from memory import credentials
from memory.actors import Actor, Agent, is_ordinary_agent
from projects.base.secrets.masking import RUN_CREDENTIAL_PREFIX
from projects.models import Project
from projects.people.access import acting_user, get_project
from projects.people.accounts.authentication import BearerTokenAuthentication
from projects.web.openapi.schema import BearerScheme
from projects.web.rest.bodies import validated

M = TypeVar("M", bound=Model)

ORIGIN_FIELDS = ["provenance", "author", "run_id", "created_at"]
TRUST_FIELDS = ["trust", "approved_by", "approved_at", "revision", "updated_at"]


class ActorAuthentication(BearerTokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[Any, None]:
        if not key.startswith(RUN_CREDENTIAL_PREFIX):
            return super().authenticate_credentials(key)
        try:
            return credentials.verify(key), None
        except credentials.InvalidCredential as refusal:
            raise AuthenticationFailed(refusal.message) from None


class ActorScheme(BearerScheme):  # type: ignore[no-untyped-call]
    target_class = f"{__name__}.ActorAuthentication"
    name = "token_or_run_credential"
    description = "An API token, or the run credential of an agent at work."


class MemoryView(GenericAPIView[M]):
    authentication_classes = [ActorAuthentication, SessionAuthentication]

    @cached_property
    def actor(self) -> Actor:
        bearer: object = self.request.user
        return bearer if isinstance(bearer, Agent) else acting_user(self.request)

    @cached_property
    def project(self) -> Project:
        if not isinstance(self.actor, Agent):
            return get_project(self.actor, self.kwargs["project_id"])
        if self.actor.project.pk != self.kwargs["project_id"]:
            raise Http404
        return self.actor.project

    def initial(self, *args: Any, **kwargs: Any) -> None:
        super().initial(*args, **kwargs)
        self.project  # noqa: B018 (An outsider gets 404 before anything is said about the body.)

    def body(self, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        """The fields that were sent. Null means the same as left out."""
        return validated(shape, {k: v for k, v in self.request.data.items() if v is not None})

    def query(self, shape: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        """The query parameters. An empty one means the same as left out."""
        return validated(shape, {k: v for k, v in self.request.query_params.items() if v})

    def show(self, instance: M, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status)

    def change(
        self, action: Callable[..., object], shape: type[serializers.Serializer[Any]] | None = None
    ) -> Response:
        """Have the action change the route's row, with the body's fields if it takes any."""
        instance = self.get_object()
        action(self.actor, instance, **self.body(shape) if shape else {})
        return self.show(instance)

    def revisions_of(self, revisions: QuerySet[Any]) -> Response:
        if is_ordinary_agent(self.actor):
            raise PermissionDenied("Earlier revisions may never have been approved.")
        page = self.paginate_queryset(revisions)
        return self.get_paginated_response(RevisionSerializer(page, many=True).data)


class RevisionSerializer(serializers.Serializer[Any]):
    revision = serializers.IntegerField(source="number")
    snapshot = serializers.DictField()
    author = serializers.CharField()
    created_at = serializers.DateTimeField()


class ExpectedRevision(serializers.Serializer[Any]):
    expected_revision = serializers.IntegerField(required=False)


class Restoration(ExpectedRevision):
    revision = serializers.IntegerField()


def optional_text() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True)


def words() -> serializers.CharField:
    return serializers.CharField(required=False, help_text="Words to look for.")
