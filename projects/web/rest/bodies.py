"""How every REST route reads a body."""

import json
import math
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.parsers import JSONParser
from rest_framework.serializers import Serializer

from projects.web.limits import MAX_DEPTH, MAX_VALUES


class StorableJSONParser(JSONParser):
    """Accept a JSON object, unless it holds text that a database would reject."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        try:
            data = json.loads(stream.read(), parse_constant=_finite, parse_float=_finite)
            _check(data)
        except RecursionError:
            raise ParseError(f"The body is nested more than {MAX_DEPTH} levels deep.") from None
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None
        if not isinstance(data, dict):
            raise ParseError("The body must be a JSON object.")
        return data


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number


def _check(data: object) -> None:
    values = [(data, 1)]
    for value, depth in values:  # The list grows as it is read.
        if isinstance(value, str):
            if b"\0" in value.encode():  # Encoding also refuses a lone surrogate.
                raise ParseError("The body contains a NUL character.")
        elif isinstance(value, dict | list):
            if depth > MAX_DEPTH:
                raise RecursionError
            items = [*value, *value.values()] if isinstance(value, dict) else value
            if len(values) + len(items) > MAX_VALUES:
                raise ParseError(f"The body has more than {MAX_VALUES:,} keys and values.")
            values += [(item, depth + 1) for item in items]


class StrictSerializer(Serializer[Any]):
    """A misspelt limit must not look as though it was saved."""

    refuses_unknown_fields = True

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            reason = f"This cannot be set here. Use {', '.join(self.fields)}."
            raise ValidationError({name: [reason] for name in sorted(unknown)})
        return super().to_internal_value(data)


class SettingSerializer(StrictSerializer):
    """A PATCH names only what it changes."""

    all_optional = True


def validated(shape: type[Serializer[Any]], data: Any, *, partial: bool = False) -> dict[str, Any]:
    """The fields of a body or a query, or else a 400 that names what is wrong with them."""
    serializer = shape(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
