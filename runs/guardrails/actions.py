from collections.abc import Iterable, Sequence

from django.core.validators import slug_re
from django.db import transaction

from projects.models import Project, Role
from projects.people.access import require_role
from projects.people.accounts.models import User
from projects.people.audit.recording import record
from projects.refusals import Conflict, Refusal
from projects.settings.destructive import compile_pattern
from runs.guardrails.catalog import BUILT_IN
from runs.guardrails.models import Guardrail, Stage

MAX_GUARDRAILS = 50
MAX_ITEMS = 20
MAX_PATTERN_CHARACTERS = 500
MAX_NAME_CHARACTERS = 60
MAX_INSTRUCTIONS = 5000
"""The size of a compiled pattern. RE2's time is linear in the text, and at worst in this."""


@transaction.atomic
def add_guardrail(user: User, project: Project, **fields: object) -> Guardrail:
    require_role(user, project, Role.OWNER)
    Project.objects.select_for_update().get(pk=project.pk)
    guardrail = checked(Guardrail(project=project, **fields))
    guardrail.save()
    _record(user, "guardrail.added", guardrail)
    return guardrail


@transaction.atomic
def change_guardrail(user: User, guardrail: Guardrail, **fields: object) -> Guardrail:
    require_role(user, guardrail.project, Role.OWNER)
    if fields.pop("slug", guardrail.slug) != guardrail.slug:
        message = "Workflows name a guardrail by its id, so that cannot change."
        raise Refusal("invalid_guardrail", message, field="slug")
    for name, value in fields.items():
        setattr(guardrail, name, value)
    checked(guardrail).save()
    _record(user, "guardrail.changed", guardrail)
    return guardrail


@transaction.atomic
def remove_guardrail(user: User, guardrail: Guardrail) -> None:
    require_role(user, guardrail.project, Role.OWNER)
    _record(user, "guardrail.removed", guardrail)
    guardrail.delete()


def _record(user: User, action: str, guardrail: Guardrail) -> None:
    """Without the patterns, which may spell out what they are there to hide."""
    details = {"does": guardrail.action, "at": guardrail.stages, "always_on": guardrail.always_on}
    record(user, action, guardrail.project, guardrail, **details)


def checked(guardrail: Guardrail) -> Guardrail:
    """The guardrail as it will be stored, or else a refusal."""
    [guardrail.slug] = _names([guardrail.slug], "slug")
    guardrail.tags = _names(guardrail.tags, "tags")
    if guardrail.action not in Guardrail.Action.values:
        raise _invalid("action", "The action is block or redact.")
    if not guardrail.stages or not set(guardrail.stages) <= set(Stage.values):
        raise _invalid("stages", f"Choose one or more of {', '.join(Stage.values)}.")
    guardrail.stages = [stage for stage in Stage.values if stage in guardrail.stages]
    if not guardrail.patterns:
        raise _invalid("patterns", "Give at least one pattern.")
    _check_patterns(guardrail.patterns, "patterns")
    _check_patterns(guardrail.exceptions, "exceptions")
    if guardrail.pk is None:
        _require_below_limit(guardrail)
    return guardrail


def _require_below_limit(guardrail: Guardrail) -> None:
    own = list(guardrail.project.guardrails.all())
    if guardrail.slug in {each.slug for each in (*own, *BUILT_IN)}:
        raise Conflict("guardrail_exists", "Another guardrail has that id.", field="slug")
    if len(own) >= MAX_GUARDRAILS:
        raise Conflict("too_many_guardrails", f"A project can have {MAX_GUARDRAILS} guardrails.")


def _names(names: Iterable[str], field: str) -> list[str]:
    cleaned = list(dict.fromkeys(name.strip().lower() for name in names))
    if len(cleaned) > MAX_ITEMS:
        raise _invalid(field, f"Give {MAX_ITEMS} at most.")
    if not all(slug_re.match(name) and len(name) <= MAX_NAME_CHARACTERS for name in cleaned):
        limit = MAX_NAME_CHARACTERS
        raise _invalid(field, f"Use up to {limit} letters, digits, hyphens and underscores.")
    return cleaned


def _check_patterns(patterns: Sequence[str], field: str) -> None:
    if len(patterns) > MAX_ITEMS:
        raise _invalid(field, f"Give {MAX_ITEMS} at most.")
    for number, pattern in enumerate(patterns, 1):
        if problem := _problem(pattern):
            raise _invalid(field, f"Pattern {number} cannot be used: {problem}.")


def _problem(pattern: str) -> str:
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        return f"it is longer than {MAX_PATTERN_CHARACTERS} characters"
    try:
        compiled = compile_pattern(pattern)
    except ValueError as error:
        return str(error)
    if compiled.programsize > MAX_INSTRUCTIONS:
        return "it is too complex. Lower its counts of repetition"
    return "it matches an empty text. Use + in place of *" if compiled.search(b"") else ""


def _invalid(field: str, message: str) -> Refusal:
    return Refusal("invalid_guardrail", message, field=field)
