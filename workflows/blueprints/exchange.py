"""A blueprint as the JSON that is imported, exported and sent over REST."""

import json
from dataclasses import asdict, fields
from io import StringIO
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from rest_framework.exceptions import ParseError

from projects.base.yaml.problems import quoted, suggestion
from projects.base.yaml.reading import fold
from projects.refusals import Refusal
from projects.settings.models import Gate
from projects.settings.parsing import validate
from projects.settings.schema import SandboxPolicy
from projects.web.rest.bodies import StorableJSONParser
from workflows.blueprints.checking import InvalidBlueprint, examine, yaml_size_errors
from workflows.blueprints.definition import DEFAULT_GATES, PROFILES, Definition, Seat, differences
from workflows.flows.document import strict_json
from workflows.library.entries import Entry, built_in_workflows

MAX_FILE_BYTES = 1024 * 1024
MAX_REMARKS = 20
# What describes a blueprint's place in a catalog, and not the blueprint.
ABOUT_THE_LISTING = (
    "id",
    "version",
    "owner",
    "is_built_in",
    "is_shared",
    "exportability",
    "job_id",
)
# Older files list it, though it is no longer built in.
WITHDRAWN_WORKFLOW = "code-review"


def _tidy(value: object) -> object:
    return " ".join(value.split()) if isinstance(value, str) else value


def _word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Line = Annotated[str, BeforeValidator(_tidy)]
Word = Annotated[str, BeforeValidator(_word)]
SHORT = Field(max_length=200, fail_fast=True)


class BespokeRole(BaseModel):
    id: Word
    title: Line = Field(min_length=1)
    summary: Line = ""
    charter: str
    tier: Word = "standard"


class Document(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Line
    description: str = ""
    roster: Annotated[list[Word], SHORT]
    bespoke_roles: Annotated[list[BespokeRole], SHORT] = []
    workflows: Annotated[list[Line], SHORT] = []
    workflow: Line = ""
    generated_workflow_yaml: str = ""
    additional_workflow_yaml: Annotated[list[str], SHORT] = []
    review_policy: Word = "default"
    review_gates: Annotated[list[Annotated[Gate, BeforeValidator(_word)]], SHORT] | None = None
    sandbox_profile: Annotated[Literal["default", "restricted"], BeforeValidator(_word)] = "default"
    sandbox: dict[str, Any] = {}
    skill_bindings: list[Any] = []


class Imported(NamedTuple):
    definition: Definition
    warnings: list[str]


def export(definition: Definition) -> dict[str, Any]:
    # Bespoke roles pair off with the roster in order, so one id's seats are spelt out together.
    bespoke = {seat.id for seat in definition.roster if seat.is_bespoke}
    return {
        "name": definition.name,
        "description": definition.description,
        "roster": [seat.id for seat in definition.roster],
        "bespoke_roles": [asdict(s.role) for s in definition.roster if s.id in bespoke],
        "workflows": list(definition.workflow_ids),
        "generated_workflow_yaml": next(iter(definition.workflow_texts), None),
        "additional_workflow_yaml": list(definition.workflow_texts[1:]),
        "review_policy": "default",
        "review_gates": list(definition.review_gates),
        "sandbox_profile": definition.sandbox_profile,
        "sandbox": differences(definition.sandbox, PROFILES[definition.sandbox_profile]),
    }


def read_file(content: bytes) -> Imported:
    if len(content) > MAX_FILE_BYTES:
        raise InvalidBlueprint([f"The file is larger than {MAX_FILE_BYTES // 1024:,} KiB."])
    try:
        text = strict_json(content.decode(json.detect_encoding(content)))
        return read(StorableJSONParser().parse(StringIO(text)))
    except UnicodeDecodeError:
        raise InvalidBlueprint(["The file is not UTF-8 text. Save it as UTF-8."]) from None
    except ParseError as error:
        raise InvalidBlueprint([str(error).replace("The body", "The file")]) from None


def read(data: dict[str, Any]) -> Imported:
    """Takes a blueprint, or a request or result that holds one. Raises ``InvalidBlueprint``."""
    if isinstance(inner := data.get("blueprint"), dict):
        beside = data.get("generated_workflow_yaml")
        data = {**inner, "generated_workflow_yaml": beside} if beside else inner
    warnings: list[str] = []
    try:
        document = Document.model_validate(_known(data, list(Document.model_fields), warnings))
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors()]
        raise InvalidBlueprint([*faults, *warnings][:MAX_REMARKS]) from None
    if document.skill_bindings:
        warnings.append("skill_bindings is ignored: this release has no skills.")
    texts = [document.generated_workflow_yaml, *document.additional_workflow_yaml]
    texts = [text for text in texts if text.strip()]
    definition = Definition(
        name=document.name,
        description=document.description.strip(),
        roster=_roster(document),
        workflow_ids=_workflow_ids(document, texts, warnings),
        workflow_texts=tuple(texts),
        review_gates=_gates(document, warnings),
        sandbox=_sandbox(document, warnings),
    )
    findings = examine(definition)
    if findings.errors:
        raise InvalidBlueprint(findings.errors[:MAX_REMARKS])
    return Imported(definition, [*warnings, *findings.warnings][:MAX_REMARKS])


def _known(data: dict[str, Any], names: list[str], warnings: list[str]) -> dict[str, Any]:
    """The values under these names, in any spelling. A null counts as left out."""
    spellings, found = {fold(name): name for name in names}, {}
    for key, value in data.items():
        if (name := spellings.get(fold(key))) in found:
            raise InvalidBlueprint([f"{name} is given twice."])
        if name and value is not None:
            found[name] = value
        elif not name and key not in ABOUT_THE_LISTING and len(warnings) < MAX_REMARKS:
            warnings.append(f"{quoted(key)} is ignored. {suggestion(key, names, '')}".strip())
    return {str(name): value for name, value in found.items()}


def _roster(document: Document) -> tuple[Seat, ...]:
    """A bespoke role that the roster leaves out joins it at the end."""
    waiting = [Seat(**role.model_dump()) for role in document.bespoke_roles]
    latest: dict[str, Seat] = {}
    seats = []
    for role_id in document.roster:
        if bespoke := next((seat for seat in waiting if seat.id == role_id), None):
            waiting.remove(bespoke)
            latest[role_id] = bespoke
        seats.append(latest.get(role_id, Seat(role_id)))
    return (*seats, *waiting)


def _workflow_ids(document: Document, texts: list[str], warnings: list[str]) -> tuple[str, ...]:
    if errors := list(yaml_size_errors(texts)):
        raise InvalidBlueprint(errors)
    own = [Entry.from_text(text, "blueprint").id for text in texts]
    known = {each.lower(): each for each in [*(e.id for e in built_in_workflows()), *own]}
    listed = filter(None, document.workflows or [document.workflow])
    ids = [each if each in own else known.get(each.lower(), each) for each in listed]
    if WITHDRAWN_WORKFLOW in ids and WITHDRAWN_WORKFLOW not in known:
        warnings.append(
            f"The workflow {WITHDRAWN_WORKFLOW} is no longer built in, and is left out."
        )
        ids = [each for each in ids if each != WITHDRAWN_WORKFLOW]
    return tuple(dict.fromkeys([*ids, *own]))


def _gates(document: Document, warnings: list[str]) -> tuple[str, ...]:
    if document.review_gates is not None:
        return tuple(gate for gate in Gate.values if gate in document.review_gates)
    if document.review_policy not in ("default", ""):
        name = quoted(document.review_policy)
        warnings.append(f"There is no review policy {name}, so the default one applies.")
    return DEFAULT_GATES


def _sandbox(document: Document, warnings: list[str]) -> SandboxPolicy:
    given = _known(document.sandbox, [field.name for field in fields(SandboxPolicy)], warnings)
    try:
        return validate({"sandbox": asdict(PROFILES[document.sandbox_profile]) | given}).sandbox
    except Refusal as refusal:
        raise InvalidBlueprint([refusal.message]) from None
