from typing import Any
from uuid import UUID

from rest_framework.request import Request
from rest_framework.serializers import Serializer

from projects.access import acting_user
from runs.access import get_run
from runs.models import Run


def run_for(request: Request, run_id: UUID) -> Run:
    return get_run(acting_user(request), run_id)


def validated(serializer: type[Serializer[Any]], data: Any) -> dict[str, Any]:
    bound = serializer(data=data)
    bound.is_valid(raise_exception=True)
    return dict(bound.validated_data)
