from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.generics import ListAPIView

from memory import rest
from memory.actors import require_person
from memory.scribe.models import RunLog


class RunLogSerializer(serializers.ModelSerializer[RunLog]):
    class Meta:
        model = RunLog
        fields = [
            *("run_id", "title", "outcome", "summary", "agents", "merged", "left_pending"),
            *("proposed", "problem", "created_at", "filed_at"),
        ]


class HistoryView(rest.MemoryView[RunLog], ListAPIView[RunLog]):
    serializer_class = RunLogSerializer

    def get_queryset(self) -> QuerySet[RunLog]:
        require_person(self.actor)  # A log names proposals that nobody has approved.
        return RunLog.objects.filter(project=self.project).select_related("lessons_job")
