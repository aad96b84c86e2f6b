from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView, RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from memory import rest
from memory.decisions import inbox, ledger
from memory.decisions.models import Decision, EntryType, InboxEntry, Wording
from memory.search.words import mentioning


class EntrySerializer(serializers.ModelSerializer[InboxEntry]):
    agentName = serializers.CharField(source="agent_name")  # noqa: N815

    class Meta:
        model = InboxEntry
        fields = [
            *("id", "agentName", "slug", *Wording.WORDING_FIELDS, "status"),
            *("resolved_by", "resolved_at", "rejection_reason", "decision_id", "memory_id"),
            *rest.ORIGIN_FIELDS,
        ]


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    agentName = serializers.CharField(source="agent_name")  # noqa: N815

    class Meta:
        model = Decision
        fields = [
            *("id", "agentName", *Wording.WORDING_FIELDS, "status", "superseded_by_id"),
            *rest.ORIGIN_FIELDS,
            *rest.TRUST_FIELDS,
        ]


class NewDecision(serializers.Serializer[Any]):
    agent_name = rest.optional_text()
    type = serializers.ChoiceField(EntryType.choices)
    title = serializers.CharField()
    content = serializers.CharField()
    rationale = rest.optional_text()


class NewEntry(NewDecision):
    slug = rest.optional_text()


class Edits(serializers.Serializer[Any]):
    title = serializers.CharField(required=False)
    content = serializers.CharField(required=False)
    rationale = rest.optional_text()


class Promotion(Edits):
    type = serializers.ChoiceField(EntryType.choices, required=False)


class Rejection(serializers.Serializer[Any]):
    reason = rest.optional_text()


class DecisionChange(Edits, rest.ExpectedRevision):
    status = serializers.ChoiceField(Decision.Status.choices, required=False)
    superseded_by_id = serializers.IntegerField(required=False)


class Merged(serializers.Serializer[InboxEntry]):
    id = serializers.IntegerField()
    status = serializers.ChoiceField(InboxEntry.Status.choices)
    decisionId = serializers.IntegerField(source="decision_id")  # noqa: N815
    mergedAt = serializers.DateTimeField(source="resolved_at")  # noqa: N815


class LedgerQuery(serializers.Serializer[Any]):
    q = rest.words()
    status = serializers.ChoiceField(Decision.Status.choices, required=False)
    type = serializers.ChoiceField(EntryType.choices, required=False)
    agent = serializers.CharField(source="agent_name__iexact", required=False)


class InboxQuery(LedgerQuery):
    status = serializers.ChoiceField([*InboxEntry.Status.values, "all"], default="pending")


class Inbox(rest.MemoryView[InboxEntry]):
    serializer_class = EntrySerializer

    def get_queryset(self) -> QuerySet[InboxEntry]:
        return InboxEntry.objects.filter(project=self.project).visible_to(self.actor)


@extend_schema_view(
    get=extend_schema(summary="List proposals in the inbox", parameters=[InboxQuery])
)
class InboxView(Inbox, ListAPIView[InboxEntry]):
    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        filters = self.query(InboxQuery)
        if filters["status"] == "all":
            del filters["status"]
        return _search(queryset, **filters)

    @extend_schema(summary="Propose a decision", request=NewEntry, responses={201: EntrySerializer})
    def post(self, request: Request, **route: Any) -> Response:
        return self.show(inbox.submit_entry(self.actor, self.project, **self.body(NewEntry)), 201)


@extend_schema_view(get=extend_schema(summary="Read a proposal"))
class EntryView(Inbox, RetrieveAPIView[InboxEntry]):
    pass


class MergeView(Inbox):
    def edits(self) -> dict[str, Any]:
        return {}

    @extend_schema(summary="Accept a proposal", responses={201: Merged})
    def post(self, request: Request, **route: Any) -> Response:
        entry = self.get_object()
        inbox.merge_entry(self.actor, entry, **self.edits())
        return Response(Merged(entry).data, 201)


@extend_schema_view(post=extend_schema(summary="Accept a proposal, with edits", request=Promotion))
class PromoteView(MergeView):
    def edits(self) -> dict[str, Any]:
        return self.body(Promotion)


class RejectView(Inbox):
    @extend_schema(summary="Reject a proposal", request=Rejection)
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(inbox.reject_entry, Rejection)


class Ledger(rest.MemoryView[Decision]):
    serializer_class = DecisionSerializer

    def get_queryset(self) -> QuerySet[Decision]:
        return Decision.objects.filter(project=self.project).visible_to(self.actor)


@extend_schema_view(get=extend_schema(summary="List decisions", parameters=[LedgerQuery]))
class LedgerView(Ledger, ListAPIView[Decision]):
    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return _search(queryset, **self.query(LedgerQuery))

    @extend_schema(
        summary="Record a decision", request=NewDecision, responses={201: DecisionSerializer}
    )
    def post(self, request: Request, **route: Any) -> Response:
        decision = ledger.record_decision(self.actor, self.project, **self.body(NewDecision))
        return self.show(decision, 201)


@extend_schema_view(get=extend_schema(summary="Read a decision"))
class DecisionView(Ledger, RetrieveAPIView[Decision]):
    @extend_schema(summary="Revise a decision", request=DecisionChange)
    def put(self, request: Request, **route: Any) -> Response:
        return self.change(ledger.revise_decision, DecisionChange)


class ApproveView(Ledger):
    @extend_schema(summary="Approve a decision", request=rest.ExpectedRevision)
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(ledger.approve_decision, rest.ExpectedRevision)


class RevisionsView(Ledger):
    @extend_schema(
        summary="List a decision's revisions", responses=rest.RevisionSerializer(many=True)
    )
    def get(self, request: Request, **route: Any) -> Response:
        return self.revisions_of(self.get_object().revisions.all())


class RestoreView(Ledger):
    @extend_schema(summary="Restore a decision's revision", request=rest.Restoration)
    def post(self, request: Request, **route: Any) -> Response:
        return self.change(ledger.restore_decision, rest.Restoration)


def _search(rows: QuerySet[Any], q: str = "", **filters: str) -> QuerySet[Any]:
    return rows.filter(mentioning(q, "title", "content"), **filters)
