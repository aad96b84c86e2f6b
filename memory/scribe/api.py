from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from memory import rest
from memory.actors import require_person
from memory.scribe.models import RunLog
from projects.web.rest.fields import Texts


class RunLogSerializer(serializers.ModelSerializer[RunLog]):
    agents = Texts()
    merged = Texts(help_text="Titles of merged lessons.")
    left_pending = Texts(help_text="Titles of the others.")

    class Meta:
        model = RunLog
        fields = [
            *("run_id", "title", "outcome", "summary", "agents", "merged", "left_pending"),
            *("proposed", "problem", "created_at", "filed_at"),
        ]


@extend_schema_view(get=extend_schema(summary="List the Scribe's logs of runs"))
class HistoryView(rest.MemoryView[RunLog], ListAPIView[RunLog]):
    serializer_class = RunLogSerializer

    def get_queryset(self) -> QuerySet[RunLog]:
        require_person(self.actor)  # A log names proposals that nobody has approved.
        return RunLog.objects.filter(project=self.project).select_related("lessons_job")
