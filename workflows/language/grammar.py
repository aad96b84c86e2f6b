"""The grammar of a workflow's graph. The loader, ``dump`` and the published grammar all read it.

A new field is one entry here and one attribute on the model.
"""

from dataclasses import dataclass

from workflows.language.context_grammar import CONTEXT_FIELDS, INPUTS
from workflows.language.fan_grammar import FAN_FIELDS
from workflows.language.fields import Field, Kind, by_name
from workflows.language.options import OPTION_FIELDS
from workflows.language.verdicts import Meaning, meaning

VERSION = "1.1"
MAX_ATTEMPTS = 8

LANE_LABELS = ("agent", "review", "plumbing", "assembly", "merge", "scribe", "action")
PLACEHOLDERS = ("run_id", "worktree_branch", "originating_branch", "outcome_summary")
GATE_KINDS = ("rai", "human-review", "rubberduck")

# Older files leave out gate_kind and name the check after it.
GATE_KIND_BY_NODE_ID = {
    "rai": "rai",
    "review": "human-review",
    "human-review": "human-review",
    "rubberduck": "rubberduck",
    "rubber-duck": "rubberduck",
}


@dataclass(frozen=True)
class RuntimeKind:
    """What the engine does at a node, as far as the edges around it are concerned."""

    name: str
    verdicts: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    """Further words that an edge may use for one of the verdicts."""
    leads_to: tuple[str, ...] | None = None
    """The kinds that may follow, where that is not all of them."""


RUNTIME_KINDS = {
    kind.name: kind
    for kind in (
        RuntimeKind("agent"),
        RuntimeKind("peer-review", ("approved", "pass", "request-changes", "fail", "declined")),
        RuntimeKind(
            "rai", ("review", "revise", "safety-failed", "no-changes"), ("approved", "pass")
        ),
        RuntimeKind("rubberduck", ("pass", "revise")),
        RuntimeKind("human-review", ("approved", "request-changes", "declined")),
        RuntimeKind("merge", ("merged", "blocked")),
        RuntimeKind("scribe"),
        RuntimeKind("action", ("pass", "error")),
        RuntimeKind("condition", ("yes", "no"), ("true", "false")),
        RuntimeKind("open-pull-request"),
        RuntimeKind("review-pull-request"),
        RuntimeKind("fan-out", leads_to=("agent",)),
        RuntimeKind("fan-in"),
        RuntimeKind("coordinator-composed", leads_to=("agent", "terminal")),
        RuntimeKind("workflow"),
        RuntimeKind("terminal", leads_to=()),
    )
}

# A passing verdict, like a plain edge, may lead to any step.
DESTINATIONS = {
    Meaning.PASS: tuple(RUNTIME_KINDS),
    Meaning.OTHERWISE: tuple(RUNTIME_KINDS),
    Meaning.REWORK: ("agent", "workflow"),
    Meaning.STOP: ("terminal",),
    Meaning.NO_CHANGES: ("agent", "scribe", "terminal"),
    Meaning.BLOCKED: ("agent", "peer-review", "human-review"),
}


def conditions(source_kind: str) -> tuple[str, ...]:
    """Every ``when`` that may leave this kind of node; "" is the plain edge."""
    kind = RUNTIME_KINDS[source_kind]
    return (*kind.verdicts, *kind.synonyms, "")


def destinations(source_kind: str, when: str) -> tuple[str, ...]:
    """The kinds of node that an edge may lead to."""
    if when not in conditions(source_kind):
        return ()
    leads_to = RUNTIME_KINDS[source_kind].leads_to
    return DESTINATIONS[meaning(when)] if leads_to is None else leads_to


def transitions(source_kind: str, target_kind: str) -> tuple[str, ...]:
    """Every ``when`` that may join these two kinds of node."""
    return tuple(
        when for when in conditions(source_kind) if target_kind in destinations(source_kind, when)
    )


@dataclass(frozen=True)
class NodeType:
    name: str
    label: str
    group: str
    help: str
    runtime_kinds: tuple[str, ...]
    fields: tuple[str, ...] = ()
    """The fields that it uses, beyond ``COMMON_FIELDS``."""
    required: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    verdicts: tuple[str, ...] = ()
    """Set where it gives fewer verdicts than its runtime kind."""
    takes_options: bool = False
    """An agent works here, so the ``OPTION_FIELDS`` apply too."""
    can_start: bool = True
    authorable: bool = True

    @property
    def used_fields(self) -> tuple[str, ...]:
        return (*COMMON_FIELDS, *self.fields, *(OPTION_FIELDS if self.takes_options else ()))

    @property
    def api_name(self) -> str:
        return self.name.replace("_", "-")


TRIES = ("timeout", "retries")

GATES, AGENTS, ACTIONS, FLOW = "Reviewers & gates", "Agent steps", "Actions", "Flow control"

NODE_TYPES = {
    node_type.name: node_type
    for node_type in (
        NodeType(
            "prompt",
            "Agent step",
            AGENTS,
            "An agent works in the worktree.",
            runtime_kinds=("agent",),
            takes_options=True,
            fields=(
                "agent",
                "prompt",
                "charter",
                "variant",
                "brainstorm",
                "outputs",
                "writes",
                "attempts",
                "independent",
                "declared_output_paths",
                "overwrite",
                *TRIES,
            ),
        ),
        NodeType(
            "peer_review",
            "Peer review",
            GATES,
            "An agent that cannot write reviews the work and gives a verdict.",
            runtime_kinds=("peer-review",),
            takes_options=True,
            fields=("agent", "prompt", "charter", *TRIES),
            can_start=False,
        ),
        NodeType(
            "build_test",
            "Build & Test",
            GATES,
            "Runs the project's checks; their exit codes decide.",
            runtime_kinds=("peer-review",),
            fields=("agent", "checks", *TRIES),
            verdicts=("approved", "request-changes", "declined"),
            can_start=False,
        ),
        NodeType(
            "check",
            "Gate",
            GATES,
            "A safety check, a rubber-duck critique or a person's review.",
            runtime_kinds=GATE_KINDS,
            fields=("gate_kind", "question", "branches"),
            required=("gate_kind", "branches"),
        ),
        NodeType(
            "action",
            "Action",
            ACTIONS,
            "Calls one registered tool, with no model.",
            runtime_kinds=("action",),
            fields=("tool", "params", "save_as", "writes", *TRIES),
            required=("tool",),
        ),
        NodeType(
            "open_pull_request",
            "Open pull request",
            ACTIONS,
            "Opens a pull request on the connected repository.",
            runtime_kinds=("open-pull-request",),
            fields=("title", "body", "base", "head", "draft"),
        ),
        NodeType(
            "review_pull_request",
            "Review pull request",
            AGENTS,
            "An agent reads the pull request that the task names, and posts one review on it.",
            runtime_kinds=("review-pull-request",),
            takes_options=True,
            fields=("agent", "prompt", "charter", *TRIES),
        ),
        NodeType(
            "condition",
            "Condition",
            FLOW,
            "Tests a value in the run's context, and goes on by yes or no.",
            runtime_kinds=("condition",),
            fields=("key", "operator", "value"),
            required=("key",),
        ),
        NodeType(
            "fan_out",
            "Fan out",
            FLOW,
            "Starts two or more agent steps side by side, or one for each item of a list.",
            runtime_kinds=("fan-out",),
            fields=("for_each", "max_items", "max_parallel"),
        ),
        NodeType(
            "fan_in",
            "Fan in",
            FLOW,
            "Waits for the branches and joins their results in order.",
            runtime_kinds=("fan-in",),
            fields=("target", "min_successes"),
            forbidden=("branches",),
            can_start=False,
        ),
        NodeType(
            "coordinator_composed",
            "Composed stage",
            AGENTS,
            "The Coordinator plans subtasks at run time and assembles their results.",
            runtime_kinds=("coordinator-composed",),
            takes_options=True,
            fields=("prompt", "writes", *TRIES),
            required=("prompt",),
            forbidden=("target", "steps", "branches"),
        ),
        NodeType(
            "workflow",
            "Run a workflow",
            FLOW,
            "Takes the steps of another workflow, on this run's files.",
            runtime_kinds=("workflow",),
            fields=("workflow", "inputs", "save_as"),
            required=("workflow",),
        ),
        NodeType(
            "merge",
            "Merge",
            ACTIONS,
            "Lands the approved change. A successful terminal does this by itself.",
            runtime_kinds=("merge",),
            authorable=False,
        ),
        NodeType(
            "scribe",
            "Scribe",
            ACTIONS,
            "Records what the run did. A successful terminal does this by itself.",
            runtime_kinds=("scribe",),
            authorable=False,
        ),
        NodeType(
            "terminal",
            "End",
            FLOW,
            "Ends the run.",
            runtime_kinds=("terminal",),
            fields=("outcome",),
        ),
    )
}

# Types that people write and that are refused, each with its code and remedy.
REFUSED_TYPES = {
    "serial": ("unsupported_node_type", "Remove it, and join its steps in order with edges."),
    "publish": (
        "unsupported_capability",
        "Use open_pull_request to publish a change, or a prompt node to prepare a release.",
    ),
}

COMMON_FIELDS = ("id", "type", "label", "role", "kind")

NODE_FIELDS = by_name(
    Field("id", Kind.LINE, "The name that edges use for this node.", required=True),
    Field("type", Kind.CHOICE, "What the node does.", required=True, choices=tuple(NODE_TYPES)),
    Field("label", Kind.LINE, "The name that people see. Default: the id."),
    Field("role", Kind.LINE, "The id of the role that does the work, or a lane label."),
    Field("kind", Kind.LINE, "A note for display; it does not change the run."),
    Field("gate_kind", Kind.CHOICE, "Who or what decides.", choices=GATE_KINDS),
    Field("agent", Kind.LINE, "The name of a squad member, or a role id."),
    Field("prompt", Kind.TEXT, "What this step is to do.", limit=16_384),
    Field("charter", Kind.TEXT, "Who the agent is in this step.", limit=8_192),
    Field(
        "writes",
        Kind.GLOBS,
        "The files that it may change, such as docs/ or src/**/*.py. Default: any. [] allows none.",
        limit=64,
    ),
    Field(
        "attempts",
        Kind.INTEGER,
        "Independent tries, side by side, of which the best is kept. Each is paid for. Default: 1.",
        bounds=(1, MAX_ATTEMPTS),
    ),
    Field("checks", Kind.LINE, "The name of a check set in settings.yml. Default: default."),
    Field("question", Kind.TEXT, "What the person is asked at a human review.", limit=4_000),
    *CONTEXT_FIELDS.values(),
    Field("target", Kind.NODE_ID, "The fan_out that this node joins."),
    Field("steps", Kind.LIST, "Not used: edges give the order of steps."),
    Field("branches", Kind.VERDICTS, "The verdicts that must each have an edge.", limit=16),
    Field("title", Kind.LINE, "The pull request's title; takes placeholders.", limit=1_024),
    Field("body", Kind.TEXT, "The pull request's text; takes placeholders.", limit=65_536),
    Field("base", Kind.LINE, "The branch to merge into. Default: the project's.", limit=255),
    Field("head", Kind.LINE, "The branch to merge. Default: the run's.", limit=255),
    Field("draft", Kind.BOOLEAN, "Open the pull request as a draft."),
    *FAN_FIELDS.values(),
    Field("workflow", Kind.LINE, "The id of the workflow to run."),
    Field("inputs", Kind.DATA, "Values for its inputs; they take references.", limit=8_192),
    Field("timeout", Kind.LINE, "The longest that one try may work, such as 90s, 10m or 2h."),
    Field(
        "retries",
        Kind.INTEGER,
        "How often a step that fails is started again. Default: 0.",
        bounds=(0, 5),
    ),
    Field(
        "outcome",
        Kind.CHOICE,
        "How the run ends here. Default: the verdict that led here decides.",
        choices=("success", "declined", "failed"),
    ),
    *OPTION_FIELDS.values(),
)

EDGE_FIELDS = by_name(
    Field("from", Kind.NODE_ID, "The node that it leaves.", required=True, stored_as="source"),
    Field("to", Kind.NODE_ID, "The node that it leads to.", required=True, stored_as="target"),
    Field("when", Kind.VERDICT, "The verdict that takes this edge."),
)

STAGE_FIELDS = by_name(
    Field("id", Kind.LINE, "The stage's name.", required=True),
    Field("label", Kind.LINE, "The stage's heading.", required=True),
    Field("order", Kind.INTEGER, "Lower numbers come first. Default: 0."),
)

LIMIT_FIELDS = by_name(
    Field("code_strikes", Kind.INTEGER, "Failed checks before the fixer takes over: 1 to 3."),
    Field("fixer_rounds", Kind.INTEGER, "Rounds of the fixer before a person is asked: 0 to 2."),
    Field("review_rounds", Kind.INTEGER, "Rounds of each agent's review: 1 to 3."),
)

ON_BY_DEFAULT = ("land", "active")

ROOT_FIELDS = by_name(
    Field("id", Kind.LINE, "The name that runs and commands use for it.", required=True),
    Field("name", Kind.LINE, "The name that people see.", required=True),
    Field("description", Kind.TEXT, "What it is for, and when to choose it.", limit=8_192),
    Field("version", Kind.LINE, "Your own version label."),
    Field("start", Kind.NODE_ID, "The node that runs first.", required=True),
    Field("land", Kind.BOOLEAN, "False keeps the result on the run's branch. Default: true."),
    Field("active", Kind.BOOLEAN, "False keeps it from starting in any way. Default: true."),
    Field(
        "template",
        Kind.BOOLEAN,
        "A pattern for other workflows: never triggered, nor matched unless built in.",
    ),
    Field("from_template", Kind.LINE, "The id of the template that it was made from."),
    Field(
        "base_branch",
        Kind.LINE,
        "The branch that runs start from and land on. Default: the project's.",
        limit=255,
    ),
    Field("credential", Kind.LINE, "The name of a stored token to use on the forge."),
    Field("limits", Kind.MAPPING, "Lower limits on how often agents try again."),
    *OPTION_FIELDS.values(),
    INPUTS,
    Field("nodes", Kind.LIST, "The steps.", required=True, limit=128),
    Field("edges", Kind.LIST, "Which step follows which.", limit=512),
    Field(
        "stages", Kind.LIST, "Named stages. They change neither the run nor the board.", limit=64
    ),
    Field("trigger", Kind.MAPPING, "One trigger that starts it."),
    Field("triggers", Kind.LIST, "Several triggers, at most one of each type.", limit=16),
)
