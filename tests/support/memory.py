"""Agents with real run credentials, and records made as the product makes them."""

import uuid

import pytest
from rest_framework.test import APIClient

from memory import credentials
from memory.agent_memory.actions import approve_memory, record_memory
from memory.decisions.inbox import submit_entry
from memory.decisions.ledger import record_decision
from projects.squads.actions import cast_starter_squad
from runs.models import Run


@pytest.fixture
def bare_run(project):
    """``bare_run()`` is a run under way that no engine drives."""
    cast_starter_squad(project)
    return lambda **fields: Run.objects.create(
        **{"project": project, "task": "Add a greeting", "pin_version": 1} | fields
    )


@pytest.fixture
def agent(project, bare_run):
    """``agent("Vega")`` is that member in the test's run, or in the run given."""
    usual = bare_run()
    return lambda name, run=usual: credentials.verify(credentials.issue(run.project, name, run.pk))


def agent_api(agent):
    client = APIClient()
    credential = credentials.issue(agent.project, agent.name, agent.run_id)
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {credential}")
    return client


def propose(actor, project, type="architectural", content="Keep state in PostgreSQL.", **more):
    more.setdefault("title", content[:60])
    return submit_entry(actor, project, type=type, content=content, **more)


def decide(owner, project, content="Keep state in PostgreSQL.", type="architectural", **more):
    more.setdefault("title", f"Decision {uuid.uuid4().hex[:6]}")
    return record_decision(owner, project, type=type, content=content, **more)


def remember(user, project, content, agent_name="Vega", approved=False, **more):
    memory = record_memory(user, project, content=content, agent_name=agent_name, **more)
    if approved:
        approve_memory(user, memory)
    return memory
