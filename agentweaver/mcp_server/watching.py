"""Waiting for a run, for less time than a client waits for a tool."""

import asyncio
import time
from typing import Any

from channels.db import DatabaseSyncToAsync
from rest_framework import serializers

from agentweaver.mcp_server.rest_client import RestClient
from projects.web.rest.bodies import validated
from runs.models import Run
from runs.models.listing import waiting_on_people
from runs.wording import excerpt

DEFAULT_SECONDS = 30
MAX_SECONDS = 300
POLL_SECONDS = 0.5
EVENTS_READ = 200
EVENTS_SHOWN = 30
TEXT_SHOWN = 500
MAX_WAITING = 10
RUN_KEYS = ("run_id", "status", "status_reason", "result", "summary", "tree_hash", "landed_commit")

ARGUMENTS = {
    "timeout_seconds": {
        "type": "integer",
        "minimum": 0,
        "maximum": MAX_SECONDS,
        "default": DEFAULT_SECONDS,
        "description": "How long to wait at most.",
    },
    "after": {
        "type": "integer",
        "minimum": 0,
        "description": "Leave out the events up to this last_sequence of an earlier answer.",
    },
}


class Patience(serializers.Serializer[Any]):
    timeout_seconds = serializers.IntegerField(
        min_value=0, max_value=MAX_SECONDS, default=DEFAULT_SECONDS
    )
    after = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)


def take_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    given = {name: arguments.pop(name, None) for name in ARGUMENTS}
    return validated(Patience, {name: value for name, value in given.items() if value is not None})


async def watch(rest: RestClient, run_id: str, timeout_seconds: int, after: int) -> dict[str, Any]:
    """Only the waiting reads the database. All that is told comes through REST, afterwards."""
    deadline = time.monotonic() + timeout_seconds
    while (waiting := await _settled(run_id)) is None and time.monotonic() < deadline:
        await asyncio.sleep(POLL_SECONDS)

    run = await rest.request("GET", f"/api/runs/{run_id}")
    asking = [
        run if each == run_id else await rest.request("GET", f"/api/runs/{each}")
        for each in waiting or []
    ]
    last = run["last_sequence"]
    window = {"after": max(after, last - EVENTS_READ), "limit": EVENTS_READ}
    events = await rest.request("GET", f"/api/runs/{run_id}/events", window)
    told = [e for e in events if e["sequence"] <= last and not e["type"].endswith(".delta")]
    return {
        **{key: run[key] for key in RUN_KEYS},
        "ended": run["ended_at"] is not None,
        "timed_out": waiting is None,
        "waiting": [
            {"run_id": each["run_id"], **each["pending_request"]}
            for each in asking
            if each["pending_request"]
        ],
        "events": [_abridged(event) for event in told[-EVENTS_SHOWN:]],
        "last_sequence": last,
    }


@DatabaseSyncToAsync
def _settled(run_id: Any) -> list[str] | None:
    """The runs of the family that need a person. None while the work goes on by itself."""
    requests = waiting_on_people().filter(run__in=Run.objects.family_of(run_id))
    waiting = [str(each) for each in requests.values_list("run_id", flat=True)[:MAX_WAITING]]
    return waiting or (None if Run.objects.filter(pk=run_id).unfinished().exists() else [])


def _abridged(value: Any) -> Any:
    match value:
        case str():
            return excerpt(value, TEXT_SHOWN)
        case dict():
            return {key: _abridged(item) for key, item in value.items()}
        case list():
            return [_abridged(item) for item in value]
    return value
