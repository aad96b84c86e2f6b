"""The site's figures. They are read at each scrape, so every web process gives the same ones."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.db.models.functions import Now
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from projects.jobs import tasks
from projects.jobs.models import UNDER_WAY, Job, QueuedTask
from projects.llm.providers.models import ModelCall
from projects.people.access import acting_user
from runs.models import PendingRequest, Run
from runs.ops.health import heartbeat
from runs.worker import jobs

CLUSTERS = (jobs.CLUSTER, tasks.CLUSTER)

# By the field of Usage that each reports.
MODEL_COUNTERS = {
    "calls": ("calls", "Model calls."),
    "unpriced_calls": ("unpriced_calls", "Model calls with no known price."),
    "input_tokens": ("input_tokens", "Input tokens, cached ones included."),
    "output_tokens": ("output_tokens", "Output tokens."),
    "cache_read_tokens": ("cache_read_tokens", "Input tokens read from a prompt cache."),
    "cache_write_tokens": ("cache_write_tokens", "Input tokens written to a prompt cache."),
    "cost": ("cost_dollars", "What the priced calls cost, in US dollars."),
}
EXPOSITION_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


class SiteCollector(Collector):
    """No figure reads the events or the journal, which are nearly all of the database."""

    def collect(self) -> Iterator[Metric]:
        yield from _runs()
        yield from _workers()
        yield from _models()
        free = shutil.disk_usage(settings.AGENTWEAVER_HOME).free
        yield _gauge("disk_free_bytes", "Room left for the data directory.", free)


def _runs() -> Iterator[Metric]:
    statuses = _count(Run.objects.all(), "status", Run.Status.values)
    yield _gauges("runs", "Runs, children included.", "status", statuses)

    kinds = _count(
        PendingRequest.objects.filter(closed_at=None), "kind", PendingRequest.Kind.values
    )
    yield _gauges("waiting_requests", "What parked runs wait for.", "kind", kinds)

    events = Run.objects.aggregate(sum=Sum("last_sequence", default=0))["sum"]
    yield _gauge("events", "Events that the stored runs have emitted.", events)


def _workers() -> Iterator[Metric]:
    supervisors = {cluster: heartbeat.count(cluster) for cluster in CLUSTERS}
    yield _gauges("workers", "Workers whose cluster takes work.", "cluster", supervisors)

    held = Run.objects.filter(claimable_at__gt=Now()).exclude(lease_owner="")
    yield _gauges("leases", "Runs being driven.", "worker", _count(held, "lease_owner"))

    unclaimed = jobs.unattended_runs().filter(claimable_at__lte=Now())
    due = unclaimed.aggregate(
        runs=Count("pk"),
        lapsed=Count("pk", filter=~Q(lease_owner="")),
        wait=Max(Now() - F("claimable_at")),
    )
    wait = (due["wait"] or timedelta()).total_seconds()
    yield _gauge("due_runs", "Runs that wait for a worker.", due["runs"])
    yield _gauge("oldest_due_run_seconds", "The longest that one of them has waited.", wait)
    yield _gauge("lapsed_leases", "Due runs whose worker fell silent.", due["lapsed"])

    now_or_held = QueuedTask.objects.due() | QueuedTask.objects.held()
    queued = {jobs.CLUSTER: 0, tasks.CLUSTER: now_or_held.count()}
    yield _gauges("queued_tasks", "Background tasks, queued or in hand.", "cluster", queued)

    under_way = _count(Job.objects.filter(status__in=UNDER_WAY), "status", UNDER_WAY)
    yield _gauges("jobs", "Jobs that people started and that are under way.", "status", under_way)


def _models() -> Iterator[Metric]:
    usages = ModelCall.objects.totals_by(F("model"))
    for field, (name, meaning) in MODEL_COUNTERS.items():
        family = CounterMetricFamily(f"agentweaver_model_{name}", meaning, labels=["model"])
        for model, usage in usages.items():
            family.add_metric([model], float(getattr(usage, field) or 0))
        yield family


def _count(rows: QuerySet[Any], field: str, known: Iterable[str] = ()) -> dict[str, int]:
    """Rows by value. The known values are always there, as an alert cannot see a missing one."""
    counted = rows.order_by().values_list(field).annotate(rows=Count("*"))
    return dict.fromkeys(known, 0) | dict(counted)


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"agentweaver_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(f"agentweaver_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


class PlainTextRenderer(JSONRenderer):
    """Lets a scraper's Accept header through. Only errors are rendered, and as JSON."""

    media_type = "text/plain"


class Metrics(APIView):
    renderer_classes = [JSONRenderer, PlainTextRenderer]

    @extend_schema(
        summary="Read the site's Prometheus metrics, as a site admin",
        responses={(200, "text/plain"): str},
    )
    def get(self, request: Request) -> HttpResponse:
        """A site admin's read-only token is enough."""
        user = acting_user(request)
        if not user.owns_every_project or user.scope.project_id:
            raise PermissionDenied("This needs a site admin's token for all projects.")
        return HttpResponse(generate_latest(SiteCollector()), EXPOSITION_FORMAT)
