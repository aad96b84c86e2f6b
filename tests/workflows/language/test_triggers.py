import pytest

from tests.workflows.sources import MINIMAL, only_error, only_warning, valid
from workflows.language import EventTrigger, Predicate, Schedule, dump, load

DAILY = "{type: schedule, interval: daily, time_of_day: 15:00}"
PUSH = "{type: event, event_name: github.push}"


def schedule(fields):
    return f"{MINIMAL}trigger: {{type: schedule, {fields}}}\n"


def event(name, *conditions):
    items = ", ".join(f"{{{condition}}}" for condition in conditions)
    return f"{MINIMAL}trigger: {{type: event, event_name: {name}, if: [{items}]}}\n"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("interval: daily, time_of_day: 15:00", Schedule("daily", "15:00")),
        (
            "interval: Weekly, day_of_week: Monday, time_of_day: 9:00",
            Schedule("weekly", "09:00", day_of_week="monday"),
        ),
        (
            "interval: monthly, day_of_month: 28, time_of_day: 00:00",
            Schedule("monthly", "00:00", day_of_month=28),
        ),
        (
            "interval: monthly, day_of_month: Last, time_of_day: 23:59",
            Schedule("monthly", "23:59", day_of_month="last"),
        ),
        (
            "cron: '30 9 * * 1-5', timezone: europe/paris",
            Schedule(cron="30 9 * * 1-5", timezone="Europe/Paris"),
        ),
    ],
)
def test_each_form_of_schedule_loads_and_round_trips(fields, expected):
    workflow = valid(schedule(fields))
    assert workflow.triggers == (expected,)
    assert valid(dump(workflow)) == workflow


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ("interval: daily", "missing_field"),
        ("interval: hourly, time_of_day: 9:00", "invalid_value"),
        ("interval: daily, time_of_day: 24:00", "invalid_value"),
        ("interval: weekly, time_of_day: 9:00", "missing_field"),
        ("interval: monthly, time_of_day: 9:00, day_of_month: 29", "invalid_value"),
        ("interval: daily, time_of_day: 9:00, if: [a]", "forbidden_field"),
        ("interval: daily, time_of_day: 9:00, timezone: ../etc/passwd", "invalid_value"),
        ("cron: '* * * * *', interval: daily", "conflicting_fields"),
        ("cron: '61 * * * *'", "invalid_value"),
        ("cron: '* * * * * *'", "invalid_value"),
        ("cron: '0 0 30 2 *'", "invalid_value"),
        ("cron: '² * * * *'", "invalid_value"),
    ],
)
def test_a_faulty_schedule_is_refused(fields, code):
    assert only_error(schedule(fields)).code == code


def test_a_day_that_the_interval_ignores_warns():
    text = schedule("interval: daily, time_of_day: 9:00, day_of_week: monday")
    assert only_warning(text).code == "unused_field"


@pytest.mark.parametrize(
    ("name", "condition", "expected"),
    [
        ("issues.labeled", "has_label: {label: no}", Predicate("has_label", "no")),
        ("issues", "isNotLabeledWith: {label: x}", Predicate("is_not_labeled_with", "x")),
        (
            "pull_request_review",
            "review_state: {state: Changes-Requested}",
            Predicate("review_state", "changes_requested"),
        ),
        (
            "push",
            "ref: {branch: refs/tags/, matchMode: prefix}",
            Predicate("ref", "refs/tags/", "prefix"),
        ),
        ("discussion", "category: {name: Ideas}", Predicate("category", "Ideas")),
        (
            "issue_comment",
            "comment_matches: {pattern: '^/go '}",
            Predicate("comment_matches", "^/go "),
        ),
        (
            "pull_request.opened",
            "not: {or: [{base_branch: {branch: 1.10}}]}",
            Predicate(
                "not", operands=(Predicate("or", operands=(Predicate("base_branch", "1.10"),)),)
            ),
        ),
    ],
)
def test_each_condition_loads_and_round_trips(name, condition, expected):
    workflow = valid(event(f"github.{name}", condition))
    assert workflow.triggers == (EventTrigger(f"github.{name}", (expected,)),)
    assert valid(dump(workflow)) == workflow


@pytest.mark.parametrize(
    ("name", "condition", "code"),
    [
        ("github.push", "has_label: {label: x}", "wrong_event"),
        ("github.push", "not: {or: [{has_label: {label: x}}]}", "wrong_event"),
        ("deploy.finished", "has_label: {label: x}", "invalid_value"),
        ("github.issues", "has_lable: {label: x}", "unknown_predicate"),
        ("github.issues", "has_label: x", "wrong_type"),
        ("github.issues", "has_label: {label: x}, or: []", "wrong_type"),
        ("github.issues", "or: []", "missing_field"),
        ("github.issues", "not: [{has_label: {label: x}}]", "wrong_type"),
        ("github.push", "ref: {branch: refs/heads/main}", "missing_field"),
        ("github.issue_comment", r"comment_matches: {pattern: '(a)\1'}", "invalid_pattern"),
        ("github.issue_comment", "comment_matches: {pattern: '(?=a)'}", "invalid_pattern"),
    ],
)
def test_a_faulty_condition_is_refused(name, condition, code):
    assert only_error(event(name, condition)).code == code


def test_a_ref_that_could_never_match_warns():
    warning = only_warning(event("github.push", "ref: {branch: main, match_mode: equals}"))
    assert "refs/heads/main" in warning.remedy


def test_a_misspelt_github_event_warns():
    assert "'push'" in only_warning(f"{MINIMAL}trigger: {PUSH.replace('push', 'psuh')}").remedy


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"trigger: {DAILY}\ntriggers: [{PUSH}]", "conflicting_fields"),
        (f"triggers: [{PUSH}, {PUSH}]", "repeated_trigger"),
        ("trigger: {type: webhook, url: x}", "invalid_value"),
        ("trigger: {type: event}", "missing_field"),
        ("trigger: {type: event, event_name: github.push, if: []}", "missing_field"),
        ("trigger: daily", "wrong_type"),
    ],
)
def test_a_faulty_set_of_triggers_is_refused(text, code):
    assert only_error(MINIMAL + text).code == code


@pytest.mark.parametrize("old", ["manual", "heartbeat", "event, event: task-added-to-ready"])
def test_an_older_trigger_loads_as_manual(old):
    text = f"{MINIMAL}trigger: {{type: {old}}}"
    assert only_warning(text).code == "legacy_trigger"
    assert load(text).workflow.triggers == ()


@pytest.mark.parametrize(
    "text", [f"trigger: {PUSH}", f"triggers: [{PUSH}]", f"triggers: [{DAILY}, {PUSH}]"]
)
def test_triggers_are_written_in_the_shape_that_they_came_in(text):
    assert f"\n{text.split()[0]}\n" in dump(valid(MINIMAL + text))
