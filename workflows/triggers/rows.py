"""Conditions as rows of the event editor: one test each, with any of several values."""

from collections.abc import Sequence
from dataclasses import dataclass

from workflows.language import Predicate
from workflows.language.trigger_grammar import PREDICATE_TYPES


@dataclass(frozen=True)
class Test:
    label: str
    name: str
    example: str = ""
    match_mode: str = ""

    @property
    def is_negative(self) -> bool:
        return self.name == "is_not_labeled_with"

    def condition(self, values: Sequence[str]) -> Predicate:
        if self.is_negative and len(values) > 1:
            # Lacking "a or b" means having neither. An `or` of two lacks would nearly always hold.
            return Predicate("not", operands=(TESTS["has_label"].condition(values),))
        each = tuple(Predicate(self.name, value, self.match_mode) for value in values)
        return each[0] if len(each) == 1 else Predicate("or", operands=each)


TESTS = {
    "has_label": Test("Has the label", "has_label", "bug"),
    "is_not_labeled_with": Test("Lacks the label", "is_not_labeled_with", "blocked"),
    "base_branch": Test("Base branch is", "base_branch", "main"),
    "review_state": Test("Review is", "review_state"),
    "ref_equals": Test("Ref is", "ref", "refs/heads/main", "equals"),
    "ref_prefix": Test("Ref starts with", "ref", "refs/tags/v", "prefix"),
    "category": Test("Category is", "category", "Ideas"),
    "comment_matches": Test("Comment matches", "comment_matches", "^/triage$"),
}


def offered_for(event: str) -> dict[str, Test]:
    return {key: test for key, test in TESTS.items() if event in PREDICATE_TYPES[test.name].events}


def as_row(condition: Predicate) -> tuple[str, list[str]] | None:
    """A test's key and its values, or None for a condition that no row would give back intact."""
    group = condition.operands[0] if condition.name == "not" else condition
    values = [each.value for each in group.operands or (group,)]
    if all([value.strip()] == value.splitlines() for value in values):
        for key, test in TESTS.items():
            if test.condition(values) == condition:
                return key, values
    return None
