from functools import partial
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from memory import rest
from memory.agent_memory import actions
from memory.agent_memory.models import Importance, Memory, split_tags, tagged
from memory.records import Trust
from memory.search.ranking import matching

MAX_TAG_FILTERS = 20


class MemorySerializer(serializers.ModelSerializer[Memory]):
    agentName = serializers.CharField(source="agent_name")  # noqa: N815
    tags = serializers.CharField(allow_blank=True, help_text="Separated by commas.")

    class Meta:
        model = Memory
        fields = [
            *("id", "agentName", *Memory.REVISED_FIELDS, "is_archived"),
            *rest.ORIGIN_FIELDS,
            *rest.TRUST_FIELDS,
        ]


class NewMemory(serializers.Serializer[Any]):
    type = serializers.ChoiceField(Memory.Type.choices, required=False)
    importance = serializers.ChoiceField(Importance.choices, required=False)
    content = serializers.CharField()
    tags = rest.optional_text()


class MemoryChange(NewMemory):
    content = serializers.CharField(required=False)
    expected_revision = serializers.IntegerField()


class MemoryQuery(serializers.Serializer[Any]):
    q = rest.words()
    tags = serializers.CharField(default="", help_text="Separated by commas. All must be present.")
    type = serializers.ChoiceField(Memory.Type.choices, required=False)
    importance = serializers.ChoiceField(Importance.choices, required=False)
    trust = serializers.ChoiceField(Trust.choices, required=False)
    archived = serializers.BooleanField(source="is_archived", default=False)


class Memories(rest.MemoryView[Memory]):
    serializer_class = MemorySerializer

    def get_queryset(self) -> QuerySet[Memory]:
        memories = Memory.objects.filter(project=self.project).visible_to(self.actor)
        name = self.kwargs.get("agent_name")
        return memories.filter(agent_name__iexact=name) if name else memories


@extend_schema_view(get=extend_schema(summary="Search memories", parameters=[MemoryQuery]))
class SearchView(Memories, ListAPIView[Memory]):
    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        given = self.query(MemoryQuery)
        return queryset.filter(
            matching(given.pop("q", "")),
            *map(tagged, split_tags(given.pop("tags"))[:MAX_TAG_FILTERS]),
            **given,
        )


class AgentMemoryView(SearchView):
    @extend_schema(summary="Record a memory", request=NewMemory, responses={201: MemorySerializer})
    def post(self, request: Request, agent_name: str, **route: Any) -> Response:
        fields = self.body(NewMemory)
        memory = actions.record_memory(self.actor, self.project, agent_name=agent_name, **fields)
        return self.show(memory, 201)


@extend_schema_view(get=extend_schema(summary="Read a memory"))
class EntryView(Memories, RetrieveAPIView[Memory]):
    @extend_schema(summary="Edit a memory", request=MemoryChange)
    def put(self, request: Request, **route: Any) -> Response:
        return self.change(actions.edit_memory, MemoryChange)


class ApproveView(Memories):
    @extend_schema(summary="Approve a memory", request=rest.ExpectedRevision)
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(actions.approve_memory, rest.ExpectedRevision)


class ArchiveView(Memories):
    archived = True

    @extend_schema(summary="Archive a memory, or bring it back")
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(partial(actions.archive_memory, archived=self.archived))


class RevisionsView(Memories):
    @extend_schema(
        summary="List a memory's revisions", responses=rest.RevisionSerializer(many=True)
    )
    def get(self, request: Request, **route: Any) -> Response:
        return self.revisions_of(self.get_object().revisions.all())


class RestoreView(Memories):
    @extend_schema(summary="Restore a memory's revision", request=rest.Restoration)
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(actions.restore_memory, rest.Restoration)
