"""A row of any model, for tests that must also cover the models that are added later."""

from datetime import timedelta
from itertools import count

from django.db import models
from django.utils import timezone

from projects.models import Project

_numbers = count(1)
_CONSTRAINED = {"tool_servers.ToolServer": {"command": ""}}


def make_row(model, project, word, path="project"):
    """Fills whatever is required, with ``word`` in every text, and ``project`` along ``path``."""
    if model is Project:
        return project
    first, _, rest = path.partition("__")
    values = {}
    for field in model._meta.concrete_fields:
        is_filled = field.null or field.has_default() or field.auto_created
        if field.is_relation and (field.name == first or not field.null):
            values[field.name] = make_row(field.related_model, project, word, rest or "project")
        elif not is_filled:
            values[field.name] = _value(field, word)
    return model._default_manager.create(**values | _CONSTRAINED.get(model._meta.label, {}))


def _value(field, word):
    if field.choices:
        return field.choices[0][0]
    match field:
        case models.CharField() | models.TextField():
            return f"{word}{next(_numbers)}"[: field.max_length]
        case models.DateTimeField():
            return timezone.now() + timedelta(days=1)
        case models.JSONField():
            return {}
        case models.UUIDField():
            return f"{next(_numbers):032x}"
        case models.BinaryField():
            return b""
    return 1
