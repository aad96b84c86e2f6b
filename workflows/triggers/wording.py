"""Triggers and their conditions as a person would say them."""

from workflows.language import Predicate, Schedule, Trigger

OVERLAP_LABEL = "If the last run is unfinished"
OVERLAP_CHOICES = [
    ("skip", "Skip this firing"),
    ("replace", "Replace that run"),
    ("queue", "Queue behind that run"),
]


def in_words(trigger: Trigger) -> str:
    if not isinstance(trigger, Schedule):
        conditions = " and ".join(map(condition_in_words, trigger.conditions))
        return f"On {trigger.event_name}{f' if {conditions}' if conditions else ''}"
    if trigger.cron:
        return f"Cron {trigger.cron} {trigger.timezone}"
    day = "the last day" if trigger.day_of_month == "last" else f"day {trigger.day_of_month}"
    days = {"weekly": f"Every {trigger.day_of_week.title()}", "monthly": f"Monthly on {day}"}
    return f"{days.get(trigger.interval, 'Daily')} at {trigger.time_of_day} {trigger.timezone}"


def condition_in_words(predicate: Predicate) -> str:
    operands = [condition_in_words(each) for each in predicate.operands]
    if operands:
        return f"({' or '.join(operands)})" if predicate.name == "or" else f"not {operands[0]}"
    words = [predicate.name.replace("_", " "), predicate.match_mode, f"“{predicate.value}”"]
    return " ".join(filter(None, words))
