"""Whether an event satisfies a trigger and, if not, which condition stood in the way."""

from typing import NamedTuple

import re2

from workflows.language import EventTrigger, Predicate
from workflows.triggers.events import Event, Facts, split_name, storable
from workflows.triggers.wording import condition_in_words

LABELS_NAMED = 10


class Mismatch(NamedTuple):
    code: str
    reason: str


def listens_to(trigger: EventTrigger, event: Event) -> bool:
    """Whether it is this trigger's kind of event, whatever the action and the conditions."""
    kind = split_name(trigger.event_name)[0]
    if kind:
        return kind == split_name(event.name)[0]
    return trigger.event_name.casefold() == event.name.casefold()


def mismatch(trigger: EventTrigger, event: Event) -> Mismatch | None:
    """None if the trigger matches. A reason never quotes a comment."""
    action = split_name(trigger.event_name)[1]
    if not listens_to(trigger, event) or action not in ("", split_name(event.name)[1]):
        return Mismatch("other_event", f"The trigger waits for {trigger.event_name}.")
    for number, condition in enumerate(trigger.conditions, start=1):
        if event.facts is None:
            reason = "The trigger has conditions, which only a delivery from GitHub can meet."
            return Mismatch("no_payload", reason)
        holds, findings = _test(condition, event.facts)
        if not holds:
            found = "; ".join(dict.fromkeys(findings))
            reason = f"Condition {number} failed, {condition_in_words(condition)}: {found}."
            return Mismatch("condition_failed", reason)
    return None


def _test(predicate: Predicate, facts: Facts) -> tuple[bool, list[str]]:
    """Whether it holds, and the findings that decided so."""
    if not predicate.operands:
        holds, finding = _compare(predicate, facts)
        return holds, [finding]
    results = [_test(each, facts) for each in predicate.operands]
    deciding = next(([result] for result in results if result[0]), results)
    holds = deciding[0][0] != (predicate.name == "not")
    return holds, [finding for _, findings in deciding for finding in findings]


def _compare(predicate: Predicate, facts: Facts) -> tuple[bool, str]:
    wanted = predicate.value
    match predicate.name:
        case "has_label" | "is_not_labeled_with":
            has = wanted.casefold() in map(str.casefold, facts.labels)
            finding = f"it has the label “{wanted}”" if has else _labels(facts)
            return has == (predicate.name == "has_label"), finding
        case "base_branch":
            return facts.base_branch == wanted, f"the base branch is “{facts.base_branch}”"
        case "review_state":
            state = facts.review_state.lower()
            return state == wanted, f"the review's state is “{state}”"
        case "ref":
            ref = facts.ref[: len(wanted)] if predicate.match_mode == "prefix" else facts.ref
            return ref == wanted, f"the ref is “{facts.ref}”"
        case "category":
            is_same = facts.category.casefold() == wanted.casefold()
            return is_same, f"the category is “{facts.category}”"
        case "comment_matches":
            is_found = re2.search(wanted, storable(facts.comment)) is not None
            return is_found, "the comment matches" if is_found else "the comment does not match"
    raise NotImplementedError(predicate.name)


def _labels(facts: Facts) -> str:
    named = ", ".join(f"“{label}”" for label in facts.labels[:LABELS_NAMED])
    more = len(facts.labels) - LABELS_NAMED
    return (
        f"its labels are {named}{f' and {more} more' * (more > 0)}" if named else "it has no labels"
    )
