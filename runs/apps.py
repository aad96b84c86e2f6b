from __future__ import annotations

from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from collections.abc import Mapping
    from uuid import UUID

    from projects.llm.providers.coding_agents import AskAgent
    from projects.models import Project
    from projects.people.accounts.models import User
    from runs.agents.tools import Tools
    from workflows.editor.running.watching import WatchedRun
    from workflows.language.tools import Catalog
    from workflows.library.entries import Entry


class RunsConfig(AppConfig):
    name = "runs"

    def ready(self) -> None:
        from runs import receivers  # noqa: F401
        from runs.engine.events import events_added
        from runs.web.live import relay

        if relay.is_configured():
            events_added.connect(relay.notify_after_commit)
        _fill_slots()


def _fill_slots() -> None:
    """Every call from a lower layer to a higher one. See ``projects.base.slots``."""
    from memory.mirror import importing
    from memory.run_directory import describe_runs
    from projects.jobs.asking import screen_for_job
    from projects.llm.providers.coding_agents import coding_agent_client
    from projects.squads.files.importing import survey_notes
    from projects.squads.history import runs_worked_in
    from projects.squads.seating import names_on_record
    from runs.agents import authoring_tools
    from runs.agents.remembering import directory
    from runs.guardrails.catalog import described
    from runs.guardrails.screening import screen
    from workflows.editor.running.watching import find_watched_run
    from workflows.language.tools import tool_catalog
    from workflows.library.resources import describe_guardrails
    from workflows.library.run_form import start_as_drawn

    describe_guardrails.fill(described)
    describe_runs.fill(directory.describe_runs)
    names_on_record.fill(directory.names_on_record)
    runs_worked_in.fill(directory.runs_worked_in)
    screen_for_job.fill(screen)
    survey_notes.fill(importing.survey_notes)
    # These are slow to import, so they wait for their first call.
    authoring_tools.fill(_authoring_tools)
    coding_agent_client.fill(_coding_agent_client)
    find_watched_run.fill(_find_watched_run)
    start_as_drawn.fill(_start_as_drawn)
    tool_catalog.fill(_tool_catalog)


def _authoring_tools() -> Tools:
    from runs.intake.authoring.skills import SKILL_TOOLS
    from runs.intake.authoring.tools import TOOLS

    return (*TOOLS, *SKILL_TOOLS)


def _coding_agent_client() -> AskAgent:
    from runs.agents.acp.asking import request

    return request


def _find_watched_run(project: Project, run_id: UUID) -> WatchedRun | None:
    from runs.web.pages.editor_updates import find_watched_run

    return find_watched_run(project, run_id)


def _start_as_drawn(
    user: User, project: Project, task: str, entry: Entry, inputs: Mapping[str, object]
) -> UUID:
    from runs.actions import start_run

    return start_run(user, project, task, entry, inputs=inputs).pk


def _tool_catalog() -> Catalog:
    from runs.agents.tools.catalog import catalog

    return catalog()
