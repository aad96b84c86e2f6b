"""A project with one of everything, made by the product's own actions, and each route's address."""

import re
from dataclasses import dataclass

import pytest
from allauth.socialaccount.models import SocialAccount

from memory import credentials
from memory.context.actions import set_core_context
from memory.messages.sending import send_message
from memory.sessions.actions import start_session
from projects.actions import rename_project
from projects.jobs.actions import start_job
from projects.jobs.worker import carry_out
from projects.llm.budgets.models import SITE_SCOPES
from projects.models import Project, Role
from projects.people.accounts.actions import create_api_token
from projects.people.invitations.actions import invite
from projects.repository.forge.actions import connect
from projects.repository.forge.tokens import save_token
from projects.squads import casting
from runs import actions as runs
from runs.agents.tool_servers.actions import add_server
from runs.checks.previews.models import Preview
from runs.checks.trials.actions import start_trial
from runs.checks.trials.searching import SEARCH
from runs.guardrails.actions import add_guardrail
from runs.intake.automation import actions as automation
from runs.intake.board.actions import capture_task
from runs.models import Run
from runs.ops.callbacks.actions import add_endpoint, ping
from runs.web.diff.comparison import Comparison
from tests.support.attachments import attached
from tests.support.coordination import part, writes
from tests.support.memory import decide, propose, remember
from tests.support.model_server import call
from tests.support.runs import one_step, work
from workflows.blueprints import generation
from workflows.blueprints.actions import create_blueprint
from workflows.blueprints.capture import capture
from workflows.editor.actions import open_draft
from workflows.generation import drafting
from workflows.language.dumping import dump
from workflows.library import actions as workflows
from workflows.skills.actions import save_skill
from workflows.skills.proposals import propose_skill

SECRET = "zebra"
"""It is in whatever the project's people and agents wrote, and in no address."""


@dataclass
class World:
    project: Project
    run: Run
    """Coordinated, with two children. It added hello.txt and waits for review."""
    values: dict
    """By a route's parameter, or by the segment before it and the parameter."""

    def values_for(self, pattern):
        """Takes Django's ``<int:pk>`` as well as OpenAPI's ``{id}``."""
        found = {}
        for parameter in re.finditer(r"[<{](?:\w+:)?(\w+)[>}]", pattern):
            name, before = parameter[1], pattern[: parameter.start()]
            fitting = [
                value
                for key, value in self.values.items()
                if key.split()[-1] == {"id": "pk"}.get(name, name)
                and key.rpartition(" ")[0] in before
            ]
            if not fitting:
                raise LookupError(f"Give {pattern} a real object for {name} in {__name__}.")
            found[name] = fitting[-1]
        return found


@pytest.fixture
def world(
    project, owner, contributor, viewer, site_admin, coordinate, team, model, github, receiver
):
    rename_project(owner, project, f"The {SECRET} notes")
    team.parts = [part("a"), part("b", "a")]
    team.does = {"Do a.": writes(hello=f"Hello, {SECRET}\n"), "Do b.": writes(b=f"{SECRET}\n")}
    run = work(coordinate(f"Greet the {SECRET}", mode="define_outcome"))
    runs.confirm_outcome(owner, run)
    assert work(run).status == "awaiting_review"

    values = {
        "project_id": project.pk,
        **_of_runs(run),
        **_of_memory(owner, run),
        **_of_workflows(owner, project, model),
        **_of_the_team(owner, project, model),
        **_of_the_checks(owner, project, model),
        **_of_settings(owner, site_admin, project, github, receiver),
        **_of_people(owner, project, contributor),
    }
    return World(project, run, values)


def _of_runs(run):
    first, second = run.children.order_by("ended_at")
    step = run.steps.last()
    page = {"path": "/", "status": 200, "content_type": "text/plain", "body": SECRET}
    preview = Preview.objects.create(
        step=step,
        tree_hash=run.tree_hash,
        pages=[{**page, "truncated": False}],
        screenshot=SECRET.encode(),
    )
    [attachment_id] = attached(
        run.created_by, run.project, {f"{SECRET}.txt": SECRET.encode()}
    ).attachments
    run.attachments.add(attachment_id)
    return {
        "attachment_id": attachment_id,
        "run_id": run.pk,
        "request_id": run.pending_request().pk,
        "step_id": step.pk,
        "before": run.last_sequence,
        "after": 0,
        "diff token": Comparison(run, "all", *run.diff_range, takes_comments=True).token,
        "start": 0,
        "path": "hello.txt",
        "workspace path": "README.md",
        "revision_id": first.pk,
        "other_id": second.pk,
        "preview_id": preview.pk,
        "task_id": capture_task(run.created_by, run.project, f"Feed the {SECRET}")[0].pk,
        "stage": "done",
    }


def _of_memory(owner, run):
    project, text = run.project, f"Mind the {SECRET}."
    name = project.members.assignable().first().name
    set_core_context(owner, project, text)
    start_session(owner, project, focus_area=text)
    memory = remember(owner, project, text, name)
    agent = credentials.verify(credentials.issue(project, name, run.pk))
    other = project.members.assignable().last().name
    message = send_message(agent, recipient=other, content=text)
    return {
        "agent_name": name,
        "members name": name,
        "decisions pk": decide(owner, project, text).pk,
        "inbox pk": propose(owner, project, content=text, agent_name=name).pk,
        "agents pk": memory.pk,
        "agent-messages pk": message.pk,
    }


def _of_workflows(owner, project, model):
    def save(workflow_id, **root):
        entry = one_step({"outputs": [{"key": "risk"}]}, id=workflow_id, name=SECRET, **root)
        return workflows.save_workflow(owner, project, workflow_id, dump(entry.workflow))

    labelled = {"or": [{"has_label": {"label": "bug"}}, {"not": {"has_label": {"label": "idea"}}}]}
    triggers = [
        {"type": "schedule", "interval": "monthly", "day_of_month": 3, "time_of_day": "09:00"},
        {"type": "event", "event_name": "github.issues.opened", "if": [labelled]},
    ]
    tidy = save("tidy", triggers=triggers)
    save("notes", template=True, inputs=[{"key": "topic", "default": SECRET}])
    workflows.delete_workflow(owner, project, save("old"))
    save_skill(owner, project, "triage", f"---\nname: triage\ndescription: {SECRET}\n---\nLook.\n")
    proposed = propose_skill(
        owner,
        project,
        "feeding",
        f"---\nname: feeding\ndescription: {SECRET}\n---\nFeed.\n",
        version="",
        reason=SECRET,
        author="Vega",
        run_id=project.runs.roots().get().pk,
    )
    webhook, _ = automation.issue_webhook(owner, project, tidy.id)
    automation.announce_event(owner, project, "github.issues.opened", SECRET)

    blueprint = create_blueprint(owner, capture(project, name="Ours", description=SECRET))
    for name_of_a_route in ("generate", "sync", "validate"):
        save(name_of_a_route)
    draft = {"name": SECRET, "description": SECRET, "sandbox_profile": "default"}
    model.script(
        call("submit", yaml=dump(one_step(id="new", name=SECRET).workflow)),
        call(
            "submit",
            **draft,
            roster=["devops-engineer", "security-engineer"],
            workflows=["infra-ops"],
        ),
    )
    return {
        "key": tidy.id,
        "workflow_id": tidy.id,
        "deleted_id": project.deleted_workflows.get().pk,
        "draft_id": open_draft(owner, project, workflow_id=tidy.id).pk,
        "skill_id": "triage",
        "skill_proposal_id": proposed.pk,
        "webhook_id": webhook.pk,
        "blueprint_id": blueprint.id,
        "number": 1,
        "job_id": _done(drafting.start_generation(owner, project, SECRET, content_only=True)),
        "blueprints job_id": _done(generation.start_generation(owner, SECRET)),
    }


def _of_the_team(owner, project, model):
    model.script(call("submit", rationale=SECRET, roles=[{"id": "writer"}]))
    job_id = _done(casting.cast(owner, project, "free_text", goal=SECRET))
    return {"casting job_id": job_id, "proposal_id": job_id}


def _of_the_checks(owner, project, model):
    model.script(call("submit", setup=[], checks=[], reason=SECRET))
    return {"searches job_id": _done(start_job(owner, SEARCH, {}, project=project))}


def _of_settings(owner, site_admin, project, github, receiver):
    """Every address is that of a stand-in."""
    connect(owner, project, repository=github.repository, token=github.token)
    save_token(owner, project, name="bot", token=github.token)
    url = f"{receiver.url}/{SECRET}"
    endpoint, _ = add_endpoint(
        site_admin, project, url=url, events=["run.failed"], allow_private=True
    )
    ping(site_admin, endpoint)
    guardrail = add_guardrail(
        owner, project, slug="animals", action="block", stages=["output"], patterns=[f"{SECRET}s"]
    )
    return {
        "credentials name": "bot",
        "endpoint_id": endpoint.pk,
        "guardrails slug": guardrail.slug,
        "guardrail_id": guardrail.slug,
        "server_id": add_server(site_admin, project, name=SECRET, url=url, allow_private=True).pk,
        "trial_id": start_trial(owner, project, [], [f"echo {SECRET}"], without_sandbox=True).pk,
        "provider_id": "openai",
        "models/agents name": "opencode",
        "scope": SITE_SCOPES[0],
    }


def _of_people(owner, project, contributor):
    create_api_token(owner, SECRET)
    return {
        "user_id": contributor.pk,
        "username": contributor.username,
        "token_id": owner.api_tokens.get().pk,
        "identity_id": SocialAccount.objects.create(user=owner, provider="github", uid=SECRET).pk,
        "invitation_id": invite(owner, project, Role.VIEWER, f"{SECRET}@example.com")[0].pk,
        "secret": "guessed",  # Whoever holds a link's real secret has been let in.
    }


def _done(job):
    carry_out(job.pk)
    job.refresh_from_db()
    assert job.status == "completed", job.failure
    return job.pk
