"""The dashboard's charts, and how it spells its numbers."""

from decimal import Decimal

from django import template
from django.utils.dateformat import format as format_date
from django.utils.safestring import SafeString

from projects.llm.providers.models import Usage
from runs.models import PendingRequest
from runs.ops.insights.charts import Column, column_chart
from runs.ops.insights.figures import Day, Figures, Outcome

register = template.Library()

Kind = PendingRequest.Kind

WAIT_LABELS: dict[str, str] = {Kind.OUTCOME_SPEC: "Confirming the outcome"}


@register.filter
def compact(number: float) -> str:
    """1,250,000 reads "1.25M"."""
    rounded = float(f"{number:.3g}")
    for suffix, size in [("B", 1e9), ("M", 1e6), ("k", 1e3)]:
        if rounded >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{rounded:g}"


@register.filter
def dollars(cost: Decimal) -> str:
    return Usage(cost=cost).cost_label


@register.filter
def span(seconds: int | None) -> str:
    if seconds is None:
        return "None"
    for unit, size in [("d", 86400), ("h", 3600), ("min", 60)]:
        if seconds >= size:
            return f"{round(seconds / size, 1 if seconds < 10 * size else 0):g} {unit}"
    return f"{seconds} s"


@register.filter
def outcome_label(outcome: str) -> str:
    return Outcome(outcome).label


@register.filter
def wait_label(kind: str) -> str:
    return WAIT_LABELS.get(kind) or kind.replace("_", " ").capitalize()


@register.simple_tag
def outcomes_chart(figures: Figures) -> SafeString:
    def column(day: Day) -> Column:
        counts = [f"{n} {outcome_label(each).lower()}" for each, n in day.outcomes.items() if n]
        return _column(day, dict(day.outcomes), ", ".join(counts) or "no runs")

    return column_chart("Runs by day and outcome", list(map(column, figures.by_day)), compact)


@register.simple_tag
def tokens_chart(figures: Figures) -> SafeString:
    def column(day: Day) -> Column:
        read, written = day.usage.input_tokens, day.usage.output_tokens
        return _column(day, {"input": read, "output": written}, f"{read:,} in, {written:,} out")

    return column_chart("Tokens by day", list(map(column, figures.by_day)), compact)


@register.simple_tag
def cost_chart(figures: Figures) -> SafeString:
    def column(day: Day) -> Column:
        words = day.usage.cost_label if day.usage.calls else "no calls"
        parts = {"cost": float(day.usage.cost or 0)}
        return _column(day, parts, words, is_marked=bool(day.usage.unpriced_calls))

    def tick(amount: float) -> str:
        return f"${compact(amount)}" if amount.is_integer() else f"${amount:.2f}"

    return column_chart("Cost by day", list(map(column, figures.by_day)), tick, 0.01)


def _column(day: Day, parts: dict[str, float], words: str, *, is_marked: bool = False) -> Column:
    label = format_date(day.date, "j M")
    return Column(label, parts, f"{label}: {words}", is_marked)
