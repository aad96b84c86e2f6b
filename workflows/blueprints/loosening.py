"""The ways in which one set of policies lets agents do more than another."""

from collections.abc import Collection

from projects.refusals import Conflict
from projects.settings.models import Gate
from projects.settings.schema import SandboxPolicy
from workflows.blueprints.definition import DEFAULT_GATES, PROFILES, Definition


class LooseningNotAccepted(Conflict):
    def __init__(self, changes: dict[str, str]) -> None:
        message = " ".join(["This blueprint loosens the policies.", *changes.values()])
        super().__init__(
            "policy_loosened", f"{message} Accept each change to go on.", loosens=changes
        )


def loosenings(
    definition: Definition,
    sandbox: SandboxPolicy = PROFILES["default"],
    gates: Collection[str] = DEFAULT_GATES,
) -> dict[str, str]:
    """Each setting that the blueprint loosens, with a sentence. The base is a new project's."""
    dropped = [gate for gate in gates if gate not in definition.review_gates]
    turned_off = {gate: f"{Gate(gate).label} is turned off." for gate in dropped}
    return sandbox_loosenings(sandbox, definition.sandbox) | turned_off


def sandbox_loosenings(sandbox: SandboxPolicy, new: SandboxPolicy) -> dict[str, str]:
    dropped = set(sandbox.destructive_command_patterns) - set(new.destructive_command_patterns)
    hosts = [host for host in new.allowed_hosts if host not in sandbox.allowed_hosts]
    candidates = [
        ("shell_enabled", new.shell_enabled > sandbox.shell_enabled, "Agents may run commands."),
        (
            "network_enabled",
            new.network_enabled > sandbox.network_enabled,
            "Commands may use the network.",
        ),
        (
            "allowed_hosts",
            bool(hosts) and not sandbox.network_enabled,
            f"Commands may reach {', '.join(hosts)}.",
        ),
        (
            "require_approval_for_all_shell",
            new.require_approval_for_all_shell < sandbox.require_approval_for_all_shell,
            "Ordinary commands run without asking.",
        ),
        (
            "built_in_patterns",
            new.built_in_patterns < sandbox.built_in_patterns,
            "Commands that look destructive run without asking.",
        ),
        (
            "destructive_command_patterns",
            bool(dropped),
            f"Commands that match {', '.join(sorted(dropped))} run without asking.",
        ),
    ]
    return {name: sentence for name, is_looser, sentence in candidates if is_looser}


def require_accepted(changes: dict[str, str], accepted: Collection[str]) -> None:
    if not changes.keys() <= set(accepted):
        raise LooseningNotAccepted(changes)
