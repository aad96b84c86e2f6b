from collections.abc import Iterable
from typing import TypedDict

from django.db import models

from projects.repository.git.command import printable

MOST_PATHS = 200


class Code(models.TextChoices):
    TESTS_WEAKENED = "tests_weakened", "The tests may be weaker"
    TESTS_SHOW_NOTHING = "tests_show_nothing", "The new tests may show nothing"
    DEPENDENCIES_CHANGED = "dependencies_changed", "Dependencies changed"
    SETUP_CHANGED = "setup_changed", "Setup changed"
    RULES_CHANGED = "rules_changed", "The project's rules changed during the run"


class Caution(TypedDict):
    code: str
    message: str
    """Plain text, with names from the repository in it."""
    paths: list[str]


def caution(code: Code, message: str, paths: Iterable[str]) -> Caution:
    return Caution(
        code=code.value, message=message, paths=sorted({*map(printable, paths)})[:MOST_PATHS]
    )


def title_of(caution: Caution) -> str:
    return Code(caution["code"]).label
