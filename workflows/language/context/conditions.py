"""The tests that a condition node makes."""

from workflows.language.context.references import as_text
from workflows.language.context.values import InvalidValue, boolean, number
from workflows.language.model import Node


def operator_of(node: Node) -> str:
    return node.operator or ("equals" if node.value else "is_true")


def holds(operator: str, actual: object, expected: str) -> bool:
    """``actual`` is None if it is not set. Ordering what is no number raises ``InvalidValue``."""
    match operator:
        case "not_equals":
            return not holds("equals", actual, expected)
        case _ if actual is None:
            return False
        case "exists":
            return True
        case "is_true":
            return bool(actual) and not _equals(False, as_text(actual))
        case "contains" if isinstance(actual, list):
            return any(_equals(item, expected) for item in actual)
        case "contains":
            return expected.casefold() in as_text(actual).casefold()
        case "greater_than":
            return number(as_text(actual).strip()) > number(expected)
        case "less_than":
            return number(as_text(actual).strip()) < number(expected)
    return _equals(actual, expected)


def _equals(actual: object, expected: str) -> bool:
    """``expected`` is text, and is read in the type of what it is compared with."""
    expected = expected.strip()
    try:
        if isinstance(actual, bool):
            return actual == boolean(expected)
        if isinstance(actual, int | float):
            return actual == number(expected)
    except InvalidValue:
        return False
    return as_text(actual).strip().casefold() == expected.casefold()
