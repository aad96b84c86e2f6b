"""Reads a workflow's ``limits``, which may be lower than the defaults and never higher."""

from workflows.language.grammar import LIMIT_FIELDS
from workflows.language.model import Limits
from workflows.language.records import Record

_LOWEST = Limits(code_strikes=1, fixer_rounds=0, review_rounds=1)


def allowed_values(name: str) -> range:
    return range(getattr(_LOWEST, name), getattr(Limits(), name) + 1)


def read_limits(root: Record) -> Limits:
    if "limits" not in root.values:
        return Limits()
    record = Record(root.values["limits"], LIMIT_FIELDS, "'limits'", root.report)
    for name, value in record.values.items():
        lowest, *_, highest = allowed_values(name)
        remedy = f"Use a number from {lowest} to {highest}."
        if value > highest:
            message = f"'{name}' is {value}, but a workflow may only lower it from {highest}."
            record.error(name, "limit_raised", message, remedy)
        elif value < lowest:
            record.error(name, "invalid_value", f"'{name}' cannot be {value}.", remedy)
    return Limits(**record.attributes, origin=record.origin)
