"""Whether a blueprint can be used. Forms, imports and the model's drafts all pass through here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from projects.base.yaml.problems import quoted, suggestion
from projects.refusals import Refusal
from projects.squads.catalog import castable_roles, roles
from projects.squads.models import MAX_MEMBERS
from workflows.blueprints.definition import Definition, Seat
from workflows.library.entries import built_in_workflows
from workflows.library.requirements import Staff
from workflows.library.storage import FILE_STEM

MAX_NAME_LENGTH = 100
MAX_DESCRIPTION_LENGTH = 2000
MAX_WORKFLOWS = 40
MAX_YAML_BYTES = 512 * 1024


class Findings(NamedTuple):
    errors: list[str]
    warnings: list[str]


class InvalidBlueprint(Refusal):
    def __init__(self, errors: Sequence[str]) -> None:
        message = " ".join(["The blueprint cannot be used.", *errors])
        super().__init__("invalid_blueprint", message, errors=list(errors))
        self.errors = list(errors)


def require_valid(definition: Definition) -> None:
    if errors := examine(definition).errors:
        raise InvalidBlueprint(errors)


def examine(definition: Definition) -> Findings:
    if errors := list(_size_errors(definition)):
        return Findings(errors, [])
    errors = [error for seat in definition.roster for error in _seat_errors(seat)]
    errors += _workflow_errors(definition)
    return Findings(list(dict.fromkeys(errors)), list(staffing_gaps(definition)))


def staffing_gaps(definition: Definition) -> Iterator[str]:
    staff = Staff([seat.id for seat in definition.roster])
    for entry in definition.workflows:
        if entry.workflow and (missing := staff.missing_roles(entry.workflow)):
            yield f"The workflow {entry.id} needs {', '.join(missing)}, which the roster lacks."


def _size_errors(definition: Definition) -> Iterator[str]:
    if not 0 < len(definition.name) <= MAX_NAME_LENGTH:
        yield f"It needs a name of 1 to {MAX_NAME_LENGTH} characters."
    if len(definition.description) > MAX_DESCRIPTION_LENGTH:
        yield f"Its description has more than {MAX_DESCRIPTION_LENGTH:,} characters."
    if not 0 < len(definition.roster) <= MAX_MEMBERS:
        yield f"Its roster needs 1 to {MAX_MEMBERS} roles."
    if not 0 < len(definition.workflow_ids) <= MAX_WORKFLOWS:
        yield f"It needs 1 to {MAX_WORKFLOWS} workflows."
    yield from yaml_size_errors(definition.workflow_texts)


def yaml_size_errors(texts: Sequence[str]) -> Iterator[str]:
    if len(texts) > MAX_WORKFLOWS or sum(len(text.encode()) for text in texts) > MAX_YAML_BYTES:
        yield f"Its own workflows exceed {MAX_WORKFLOWS} files or {MAX_YAML_BYTES // 1024} KiB."


def _seat_errors(seat: Seat) -> Iterator[str]:
    if seat.is_bespoke:
        try:
            seat.role.checked()
        except Refusal as refusal:
            yield refusal.message
    elif seat.id not in castable_roles():
        remedy = suggestion(seat.id, castable_roles(), "Define it as a bespoke role.")
        if seat.id in roles():
            remedy = "Every squad has it already, so leave it out."
        yield f"The role {quoted(seat.id)} cannot be cast from the catalog. {remedy}"


def _workflow_errors(definition: Definition) -> Iterator[str]:
    own = [entry.id for entry in definition.own_workflows]
    for entry in definition.own_workflows:
        name = quoted(entry.id)
        yield from (f"In the workflow {name}: {error}" for error in entry.loaded.errors[:5])
        if own.count(entry.id) > 1:
            yield f"Two of its workflows have the id {name}."
        if not FILE_STEM.fullmatch(entry.id):
            yield f"The workflow id {name} cannot name a file. Use letters, digits and hyphens."
    known = [*(entry.id for entry in built_in_workflows()), *own]
    for workflow_id in definition.workflow_ids:
        if workflow_id not in known:
            remedy = suggestion(workflow_id, known, "Include its YAML, or leave it out.")
            yield f"The workflow {quoted(workflow_id)} is not built in. {remedy}"
