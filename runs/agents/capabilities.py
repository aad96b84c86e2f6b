"""The tools and permissions in force for a member, from the sets and policies that steps use."""

from dataclasses import dataclass

from projects.models import Project
from projects.settings.reading import host_access, read_settings
from projects.settings.schema import SandboxPolicy, WebPolicy
from projects.squads.models import Member
from runs.agents.tools import COORDINATING, REVIEWING, WRITING, Tools
from runs.agents.tools.shell import RunCommand
from runs.workspace.sandbox.allowed_hosts import NOT_ENFORCEABLE
from runs.workspace.workspace import Workspace


@dataclass(frozen=True)
class Grant:
    name: str
    description: str


@dataclass(frozen=True)
class Duty:
    name: str
    tools: list[Grant]


@dataclass(frozen=True)
class Capabilities:
    duties: list[Duty]
    permissions: list[Grant]


def capabilities_of(member: Member) -> Capabilities:
    settings = read_settings(member.project)
    duties = {
        name: [
            t
            for t in tools
            if t.is_offered_in(member.project)
            and (settings.sandbox.shell_enabled or not issubclass(t, RunCommand))
        ]
        for name, tools in _duties(member).items()
    }
    has_shell = any(issubclass(tool, RunCommand) for tools in duties.values() for tool in tools)
    permissions = [
        *(_shell(member.project) if has_shell else [Grant("Commands", "Cannot run any")]),
        *(_web(settings.web) if any(duties.values()) else []),
        Grant("Turns", f"{settings.max_turns} model calls in a step at most"),
    ]
    for server in member.project.tool_servers.filter(is_enabled=True):
        if WRITING in _duties(member).values() or (server.trusts_hints and any(duties.values())):
            permissions.append(Grant(f"MCP server {server}", server.terms))
    return Capabilities(
        [
            Duty(name, [Grant(t.name, t.summarise()) for t in tools])
            for name, tools in duties.items()
        ],
        permissions if duties else [],
    )


def _duties(member: Member) -> dict[str, Tools]:
    if not member.is_active:
        return {}
    if not member.is_built_in:
        return {"Working on a step": WRITING, "Reviewing": REVIEWING}
    built_in: dict[str, dict[str, Tools]] = {
        "coordinator": {"Scoping, planning and steering": COORDINATING},
        "rai": {"Safety review": ()},
        "scribe": {"Drawing lessons from a run": ()},
    }
    return built_in.get(member.role_id, {})


def _shell(project: Project) -> list[Grant]:
    settings, workspace = read_settings(project), Workspace(project, "capabilities")
    policy, backend = settings.sandbox, workspace.backend
    if policy.require_approval_for_all_shell or workspace.is_exposed:
        approval = "Each one needs a person's approval"
    elif policy.built_in_patterns or policy.destructive_command_patterns:
        approval = "Destructive ones need a person's approval"
    else:
        approval = "Run without approval"
    grants = [
        Grant("Commands", approval),
        Grant("Network", _network(policy, workspace)),
        Grant("Sandbox", f"{backend.name}. {backend.gaps}"),
        Grant("Time limit", f"{settings.command_timeout_seconds} seconds for a command"),
    ]
    if paths := host_access(project).readable_paths:
        grants.append(Grant("Also readable", ", ".join(map(str, paths))))
    return grants


def _web(policy: WebPolicy) -> list[Grant]:
    hosts = ["Any public host"] * policy.any_public_host + [*policy.hosts]
    return [Grant("Web", ", ".join(hosts))] if hosts else []


def _network(policy: SandboxPolicy, workspace: Workspace) -> str:
    if policy.network_enabled or not workspace.backend.confines:
        return "On"
    if hosts := workspace.reachable_hosts:
        return f"Only {', '.join(hosts)}"
    return NOT_ENFORCEABLE if policy.allowed_hosts else "Off"
