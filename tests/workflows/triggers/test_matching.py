import pytest
import yaml

from tests.support.github_events import (
    commented,
    discussed,
    labeled,
    pull,
    pushed,
    released,
    reviewed,
)
from workflows.language.trigger_grammar import GITHUB_EVENTS
from workflows.triggers.events import KINDS, Event, InvalidPayload, github_event
from workflows.triggers.matching import mismatch
from workflows.triggers.text import read_trigger

NESTED = """
- or: [base_branch: {branch: main}, base_branch: {branch: v1}]
- not: {or: [has_label: {label: blocked}, has_label: {label: draft}]}
"""
TAGS = "[ref: {branch: refs/tags/v, match_mode: prefix}]"
MAIN = "[ref: {branch: refs/heads/main, match_mode: equals}]"
COMMAND = "[comment_matches: {pattern: '^/triage$'}]"
APPROVED = "[review_state: {state: approved}]"
UNBLOCKED = "[is_not_labeled_with: {label: blocked}]"


def trigger(name, conditions="null"):
    return read_trigger({"type": "event", "event_name": name, "if": yaml.safe_load(conditions)})


@pytest.mark.parametrize(
    ("kind", "conditions", "payload", "finding"),
    [
        ("issues", "[has_label: {label: BUG}]", labeled("Bug", "p1"), None),
        ("issues", "[has_label: {label: bug}]", labeled("p1"), "its labels are “p1”"),
        ("issues", UNBLOCKED, labeled("bug"), None),
        ("issues", UNBLOCKED, labeled("Blocked"), "it has the label “blocked”"),
        ("pull_request", NESTED, pull(base="v1"), None),
        ("pull_request", NESTED, pull(base="Main"), "the base branch is “Main”"),
        ("pull_request", NESTED, pull(base="v1", labels=["draft"]), "it has the label “draft”"),
        ("pull_request_review", APPROVED, reviewed("APPROVED"), None),
        ("pull_request_review", APPROVED, reviewed("commented"), "state is “commented”"),
        ("push", TAGS, pushed("refs/tags/v2"), None),
        ("push", MAIN, pushed("refs/heads/main"), None),
        ("push", MAIN, pushed("refs/heads/main-2"), "the ref is “refs/heads/main-2”"),
        ("discussion", "[category: {name: ideas}]", discussed("Ideas"), None),
        ("discussion", "[category: {name: ideas}]", discussed("Q&A"), "the category is “Q&A”"),
        ("issue_comment", COMMAND, commented("/triage\r\n"), None),
        ("issue_comment", COMMAND, commented("/TRIAGE"), "the comment does not match"),
        ("issue_comment", COMMAND, commented("\ud800\0"), "the comment does not match"),
        ("issue_comment", COMMAND, commented(None), "the comment does not match"),
        ("release", "null", released("v1"), None),
    ],
)
def test_a_condition_holds_or_says_what_it_found(kind, conditions, payload, finding):
    found = mismatch(trigger(f"github.{kind}", conditions), github_event(kind, payload))
    assert found is None if finding is None else found.reason.endswith(f"{finding}.")


def test_the_reason_names_the_first_condition_that_failed():
    both = trigger("github.issues", "[has_label: {label: bug}, has_label: {label: triage}]")
    assert mismatch(both, github_event("issues", labeled("bug"))).reason == (
        "Condition 2 failed, has label “triage”: its labels are “bug”."
    )


@pytest.mark.parametrize(
    ("waits_for", "name", "matches"),
    [
        ("github.issues", "github.issues.opened", True),
        ("GitHub.Issues.Opened", "github.issues.opened", True),
        ("github.issues.labeled", "github.issues.opened", False),
        ("github.issues.opened", "github.issues", False),
        ("github.pull_request", "github.pull_request_review.submitted", False),
        ("alert.fired", "Alert.Fired", True),
        ("alert", "alert.fired", False),
    ],
)
def test_a_github_name_without_an_action_stands_for_every_action(waits_for, name, matches):
    assert (mismatch(trigger(waits_for), Event(name)) is None) == matches


def test_a_name_alone_meets_no_condition_not_even_a_negative_one():
    assert (
        mismatch(trigger("github.issues", UNBLOCKED), Event("github.issues")).code == "no_payload"
    )


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    slow = trigger("github.issue_comment", "[comment_matches: {pattern: '^(a+)+$'}]")
    assert mismatch(slow, github_event("issue_comment", commented("a" * 60_000 + "!")))


def test_the_fingerprint_ignores_the_wrapping_and_tells_events_apart():
    def fingerprint(payload):
        return github_event("issues", payload).facts.fingerprint

    others = [labeled("p1"), labeled("bug", number=8), labeled("bug", updated_at="later")]
    assert fingerprint(labeled("bug")) == fingerprint({"installation": {}, **labeled("bug")})
    assert len({fingerprint(each) for each in [labeled("bug"), *others]}) == 4


@pytest.mark.parametrize("kind", GITHUB_EVENTS)
@pytest.mark.parametrize("junk", [None, [], "text", True, {"number": "7", "id": [1]}])
def test_a_payload_of_the_wrong_shape_is_refused(kind, junk):
    parts = [KINDS[kind].subject, "release", "comment", "review"]
    with pytest.raises(InvalidPayload, match="needs a valid"):
        github_event(kind, {"action": "created", **dict.fromkeys(parts, junk)})
