from collections.abc import Iterable
from dataclasses import dataclass

from django.db import models


class Level(models.TextChoices):
    """From best to worst. What was not tried is never reported as working."""

    OK = "ok", "OK"
    UNTESTED = "untested", "Not tried"
    WARNING = "warning", "Warning"
    PROBLEM = "problem", "Problem"


TONES = {Level.OK: "done", Level.WARNING: "attention", Level.PROBLEM: "failed"}


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Level
    summary: str
    remedy: str = ""
    """Empty if all is well, or if the summary is a refusal that names its own remedy."""

    @property
    def tone(self) -> str:
        return TONES.get(self.level, "neutral")


def worst(findings: Iterable[Finding]) -> Level:
    return max((each.level for each in findings), key=list(Level).index, default=Level.OK)
