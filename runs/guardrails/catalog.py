"""The guardrails that a project has, and those of them that a step asks for."""

from projects.models import Project
from projects.refusals import Unprocessable
from runs.engine.pin import pinned_workflow
from runs.guardrails.models import Guardrail, Stage
from runs.models import Run
from runs.workspace.secret_scan import FORMATS
from workflows.language import AgentOptions
from workflows.language.options import DEFAULT_OPTIONS
from workflows.library.resources import Described

# The scan of a diff needs only the start of a credential. A redaction must cover all of it.
_CREDENTIALS = [
    r"(?-i)-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*?)(-----END [A-Z ]*-----|\z)",
    *(rf"(?-i)(?:{pattern})[\w-]*" for pattern in FORMATS.values()),
]

PII = Guardrail(
    slug="pii",
    description="Email addresses, and card, international phone and US social security numbers.",
    action=Guardrail.Action.REDACT,
    stages=[Stage.PROMPT, Stage.OUTPUT],
    patterns=[
        r"(\\[nrt]|\w[\w.%+-]*)@([a-z0-9-]+\.)+[a-z]{2,}\b",
        r"\.?\b(4\d{3}|5[1-5]\d\d|6011)([ -]?\d{4}){3}\b",
        r"\.?\b3[47]\d\d[ -]?\d{6}[ -]?\d{5}\b",
        r"\b\d{3}-\d\d-\d{4}\b",
        r"\B\+[1-9]\d{0,2}[ -]\(?\d{2,4}\)?[ -]\d{3,4}[ -]?\d{3,4}\b",
    ],
    exceptions=[
        r"[@.](example\.(com|org|net)|example|test|invalid|localhost)$",
        r"^git@|@\dx\.",  # A remote, and an image for dense screens.
        r"^\\[nrt]@|@\d+\.\d",  # A decorator after an escaped line end, and a package's version.
        r"^\.\d+$",  # The decimals of a fraction.
    ],
    tags=["privacy", "safe-output"],
)

BUILT_IN = (
    Guardrail(
        slug="secrets",
        description="Private keys, and the tokens of well-known services.",
        action=Guardrail.Action.REDACT,
        stages=[Stage.PROMPT, Stage.OUTPUT],
        patterns=_CREDENTIALS,
        tags=["privacy", "safe-output"],
    ),
    PII,
    Guardrail(
        slug="secrets-in-tools",
        description="The same credentials, in a command, a file or a note that an agent writes.",
        action=Guardrail.Action.BLOCK,
        stages=[Stage.TOOL_REQUEST],
        patterns=_CREDENTIALS,
        tags=["safe-tools"],
    ),
    Guardrail(
        slug="remote-scripts",
        description="A download that is piped into a shell.",
        action=Guardrail.Action.BLOCK,
        stages=[Stage.TOOL_REQUEST],
        patterns=[r"\b(curl|wget)\b.*\|\s*(sudo\s+)?(ba|z|da)?sh\b"],
        tags=["safe-tools"],
    ),
)


def guardrails_of(project: Project) -> list[Guardrail]:
    return [*Guardrail.objects.filter(project=project), *BUILT_IN]


def described(project: Project) -> dict[str, Described]:
    return {
        each.slug: Described(each.description, tuple(each.tags)) for each in guardrails_of(project)
    }


def chosen(available: list[Guardrail], options: AgentOptions) -> list[Guardrail]:
    """A name that selects nothing is refused: a slip of the pen must not pass for protection."""
    ids = {name.lower() for name in options.guardrails}
    tags = {name.lower() for name in options.guardrail_tags}
    missing = [f"the id {name!r}" for name in sorted(ids - {each.slug for each in available})]
    missing += [
        f"the tag {name!r}" for name in sorted(tags.difference(*(each.tags for each in available)))
    ]
    if missing:
        raise Unprocessable(
            "unknown_guardrail",
            f"No guardrail of this project has {' or '.join(missing)}. "
            "Correct the workflow, or add one under Settings, Guardrails.",
        )
    return [each for each in available if _is_chosen(each, options)]


def used_by(run: Run | None, available: list[Guardrail]) -> list[Guardrail]:
    """Those of any of the run's steps. With no run or no workflow, those that are always on."""
    options = [DEFAULT_OPTIONS]
    if run and run.is_pinned:
        workflow = pinned_workflow(run)
        options += [node.over(workflow) for node in workflow.nodes]
    return [each for each in available if any(_is_chosen(each, option) for option in options)]


def _is_chosen(guardrail: Guardrail, options: AgentOptions) -> bool:
    return (
        guardrail.always_on
        or any(name.lower() == guardrail.slug for name in options.guardrails)
        or any(name.lower() in guardrail.tags for name in options.guardrail_tags)
    )
