from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workflows.language import Schedule
from workflows.triggers.schedules import latest_slots, period_of, slots_after, upcoming

PARIS = "Europe/Paris"


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("schedule", "start", "expected"),
    [
        (Schedule("daily", "09:00"), "2027-01-01 09:00", ["01-02 09:00", "01-03 09:00"]),
        (Schedule("weekly", "17:30", "sunday"), "2027-01-01", ["01-03 17:30", "01-10 17:30"]),
        (Schedule("daily", "09:00", "sunday"), "2027-01-01", ["01-01 09:00", "01-02 09:00"]),
        (Schedule("monthly", "00:00", "", 28), "2027-01-29", ["02-28 00:00", "03-28 00:00"]),
        (Schedule("monthly", "08:00", "", "last"), "2028-02-01", ["02-29 08:00", "03-31 08:00"]),
        (Schedule(cron="30 9 * * 1-5"), "2027-01-01", ["01-01 09:30", "01-04 09:30"]),
    ],
)
def test_each_form_names_its_slots(schedule, start, expected):
    assert [f"{slot:%m-%d %H:%M}" for slot in upcoming(schedule, at(start), 2)] == expected


def test_a_time_that_the_clocks_skip_falls_due_as_they_resume():
    slots = slots_after(Schedule("daily", "02:30", timezone=PARIS), at("2027-03-27 12:00"))
    assert list(islice(slots, 2)) == [at("2027-03-28 01:00"), at("2027-03-29 00:30")]


@pytest.mark.parametrize("asked", ["00:30", "00:45", "01:10", "01:30"])
def test_a_time_that_the_clocks_repeat_falls_due_once(asked):
    schedule = Schedule("daily", "02:30", timezone=PARIS)
    assert next(slots_after(schedule, at("2027-10-30 12:00"))) == at("2027-10-31 00:30")
    assert next(slots_after(schedule, at(f"2027-10-31 {asked}"))) == at("2027-11-01 01:30")


def test_a_period_is_the_local_day_or_month_and_for_cron_the_minute():
    slot = at("2027-01-31 23:30")
    assert period_of(Schedule("daily", "00:30", timezone=PARIS), slot) == "2027-02-01"
    assert period_of(Schedule("monthly", "23:30", "", "last"), slot) == "2027-01"
    assert period_of(Schedule(cron="30 * * * *", timezone=PARIS), slot) == "2027-01-31T23:30Z"


def test_the_latest_slots_of_a_century_are_found_without_walking_it():
    found = latest_slots(Schedule(cron="* * * * *"), at("1927-01-01"), at("2027-01-01"), 2)
    assert found == [at("2026-12-31 23:59"), at("2027-01-01")]


@settings(max_examples=40)
@given(
    st.sampled_from(["30 2 * * *", "0,30 1-3 * * *", "15 * * * *", "0 0 * * *"]),
    st.sampled_from([PARIS, "America/Santiago", "Australia/Lord_Howe"]),
    st.sampled_from(["2027-03-27", "2027-04-03", "2027-09-04", "2027-10-02", "2027-10-30"]),
    st.integers(0, 72 * 60),
)
def test_looking_in_between_neither_adds_nor_loses_a_slot(cron, zone, day, minutes):
    schedule, start = Schedule(cron=cron, timezone=zone), at(day)
    middle, end = start + timedelta(minutes=minutes), start + timedelta(days=3)
    whole = list(takewhile(lambda slot: slot <= end, slots_after(schedule, start)))
    halves = latest_slots(schedule, start, middle, 99) + latest_slots(schedule, middle, end, 99)
    assert halves == whole
