"""The words that gates end with, and what each one means for the run."""

from enum import StrEnum


class Meaning(StrEnum):
    PASS = "pass"
    OTHERWISE = "otherwise"
    """A second way forward."""
    REWORK = "rework"
    STOP = "stop"
    NO_CHANGES = "no-changes"
    BLOCKED = "blocked"


MEANINGS = {
    "": Meaning.PASS,
    "approved": Meaning.PASS,
    "pass": Meaning.PASS,
    "review": Meaning.PASS,
    "merged": Meaning.PASS,
    "yes": Meaning.PASS,
    "true": Meaning.PASS,
    "no": Meaning.OTHERWISE,
    "false": Meaning.OTHERWISE,
    "error": Meaning.OTHERWISE,
    "request-changes": Meaning.REWORK,
    "fail": Meaning.REWORK,
    "revise": Meaning.REWORK,
    "declined": Meaning.STOP,
    "safety-failed": Meaning.STOP,
    "no-changes": Meaning.NO_CHANGES,
    "blocked": Meaning.BLOCKED,
}


def meaning(verdict: str) -> Meaning:
    """What a verdict means. No verdict is a pass; a word that is not one raises ``KeyError``."""
    return MEANINGS[verdict]


def outcome_of(stated: str, verdict: str) -> str:
    """How a run ends at a terminal that states this, or nothing, and is reached by this verdict."""
    by_verdict = {"declined": "declined", "safety-failed": "failed", "error": "failed"}
    return stated or by_verdict.get(verdict, "success")
