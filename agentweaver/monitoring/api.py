from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from prometheus_client import generate_latest
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from agentweaver.monitoring.metrics import SiteCollector
from projects.people.access import acting_user

EXPOSITION_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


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
