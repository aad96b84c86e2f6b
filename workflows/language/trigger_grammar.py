"""The grammar of schedules, events and the conditions on events."""

from dataclasses import dataclass

from workflows.language.fields import Field, Kind, by_name

INTERVALS = ("daily", "weekly", "monthly")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
OVERLAPS = ("skip", "replace", "queue")
REVIEW_STATES = ("approved", "changes_requested", "commented")
REF_MATCH_MODES = ("equals", "prefix")
GITHUB_EVENTS = (
    "issues",
    "issue_comment",
    "pull_request",
    "pull_request_review",
    "push",
    "release",
    "discussion",
)

TRIGGER_TYPE = Field(
    "type", Kind.CHOICE, "What starts the run.", required=True, choices=("schedule", "event")
)

SCHEDULE_FIELDS = by_name(
    TRIGGER_TYPE,
    Field("interval", Kind.CHOICE, "How often it fires.", choices=INTERVALS),
    Field("day_of_week", Kind.CHOICE, "The day of a weekly schedule.", choices=WEEKDAYS),
    Field("day_of_month", Kind.LINE, "The day of a monthly schedule: 1 to 28, or last."),
    Field("time_of_day", Kind.LINE, "The time, as HH:MM on the 24-hour clock."),
    Field("cron", Kind.LINE, "Five cron fields, in place of an interval and a time."),
    Field("timezone", Kind.LINE, "An IANA time zone, such as Europe/Paris. Default: UTC."),
    Field(
        "overlap",
        Kind.CHOICE,
        "What a firing does if the last one's run is unfinished. Default: skip.",
        choices=OVERLAPS,
    ),
)

EVENT_FIELDS = by_name(
    TRIGGER_TYPE,
    Field("event_name", Kind.LINE, "The event, such as github.issues.opened.", required=True),
    Field("if", Kind.LIST, "Conditions that must all hold.", limit=64, stored_as="conditions"),
    Field(
        "overlap",
        Kind.CHOICE,
        "What a firing does if a run about the same issue, pull request, ref or payload is "
        "unfinished. Default: queue.",
        choices=OVERLAPS,
    ),
)

TRIGGER_FIELDS = {"schedule": SCHEDULE_FIELDS, "event": EVENT_FIELDS}

ANY_OF = Field("or", Kind.LIST, "Conditions of which one must hold.", required=True, limit=64)
NOT = Field("not", Kind.MAPPING, "A condition that must not hold.", required=True)


@dataclass(frozen=True)
class PredicateType:
    name: str
    api_name: str
    events: tuple[str, ...]
    fields: dict[str, Field]


def _value(
    name: str, help: str, kind: Kind = Kind.LINE, choices: tuple[str, ...] = (), limit: int = 255
) -> Field:
    return Field(name, kind, help, required=True, limit=limit, choices=choices, stored_as="value")


PREDICATE_TYPES = {
    predicate.name: predicate
    for predicate in (
        PredicateType(
            "has_label",
            "hasLabel",
            ("issues", "pull_request"),
            by_name(_value("label", "A label that it carries, in any letter case.")),
        ),
        PredicateType(
            "is_not_labeled_with",
            "isNotLabeledWith",
            ("issues", "pull_request"),
            by_name(_value("label", "A label that it lacks, in any letter case.")),
        ),
        PredicateType(
            "base_branch",
            "baseBranch",
            ("pull_request",),
            by_name(_value("branch", "The exact branch that the pull request targets.")),
        ),
        PredicateType(
            "review_state",
            "reviewState",
            ("pull_request_review",),
            by_name(_value("state", "What the reviewer decided.", Kind.CHOICE, REVIEW_STATES)),
        ),
        PredicateType(
            "ref",
            "ref",
            ("push",),
            by_name(
                _value("branch", "The full ref, such as refs/heads/main."),
                Field(
                    "match_mode",
                    Kind.CHOICE,
                    "Whether it is the whole ref or its beginning.",
                    required=True,
                    choices=REF_MATCH_MODES,
                ),
            ),
        ),
        PredicateType(
            "category",
            "category",
            ("discussion",),
            by_name(_value("name", "The discussion's category, in any letter case.")),
        ),
        PredicateType(
            "comment_matches",
            "commentMatches",
            ("issue_comment",),
            by_name(_value("pattern", "An RE2 pattern to search for.", Kind.TEXT, limit=1_024)),
        ),
    )
}

PREDICATE_NAMES = (*PREDICATE_TYPES, ANY_OF.name, NOT.name)
