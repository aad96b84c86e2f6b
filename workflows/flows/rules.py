"""The rules about the order of a flow's steps, and about what they name."""

from collections.abc import Collection, Sequence

from projects.base.yaml.problems import Report, quoted, suggestion
from workflows.flows.reading import Step

DEFAULT_CHECKS = "default"


def check_steps(steps: Sequence[Step], check_sets: Collection[str] | None, report: Report) -> None:
    _check_ids(steps, report)
    _check_names(steps, check_sets, report)
    if all(step.type for step in steps):  # Or else each complaint would echo the unknown type.
        _check_ways_back(steps, report)
        _check_last_code(steps, report)
        _check_ship(steps, report)


def _check_ids(steps: Sequence[Step], report: Report) -> None:
    by_id: dict[str, Step] = {}
    for step in steps:
        if step.id and (first := by_id.setdefault(step.id, step)) is not step:
            message = (
                f"The id {quoted(step.id)} is already used on line {first.origin.of('id').line}."
            )
            report.error(step.origin.of("id"), "repeated_id", message, "Rename one of the two.")


def _check_names(steps: Sequence[Step], check_sets: Collection[str] | None, report: Report) -> None:
    known = [DEFAULT_CHECKS, *(name.casefold() for name in check_sets or ())]
    for step in steps:
        if not step.check or step.check.casefold() in known:
            continue
        at, remedy = step.origin.of("check"), "Add it under 'checks' in .agentweaver/settings.yml."
        if check_sets is None:
            message = f"No project's settings were read, so {quoted(step.check)} was not looked up."
            report.warn(at, "check_set_unverified", message, remedy)
        else:
            message = f"The project has no check set {quoted(step.check)}."
            report.error(at, "check_set_missing", message, suggestion(step.check, known, remedy))


def _check_ways_back(steps: Sequence[Step], report: Report) -> None:
    for step in steps:
        if step.type == "implement":
            return
        if step.type in ("check", "review"):
            remedy = "Put an implement step before it."
            _error(report, step, "nothing_to_rework", "has no step to send work back to", remedy)


def _check_last_code(steps: Sequence[Step], report: Report) -> None:
    writers = [index for index, step in enumerate(steps) if step.writes_code]
    if not writers:
        return
    later = [step.type for step in steps[writers[-1] :]]
    reviews = [step for step in steps if step.type == "review"]
    if "check" not in later:
        fault, remedy = "writes code that nothing checks", "Put a check step after it."
        _error(report, steps[writers[-1]], "code_unchecked", fault, remedy)
    elif reviews and "review" not in later[later.index("check") :]:
        fault = "does not see the code as it was last checked"
        remedy = "Put a review after the check that follows the last step that writes code."
        _error(report, reviews[-1], "review_too_early", fault, remedy)


def _check_ship(steps: Sequence[Step], report: Report) -> None:
    ships = [step for step in steps if step.type == "ship"]
    for step in ships[:-1]:
        _error(report, step, "repeated_ship", "is one of several that ship", "Keep only the last.")
    if ships and ships[-1] is not steps[-1]:
        _error(report, ships[-1], "ship_not_last", "ships before the end", "Make it the last step.")


def _error(report: Report, step: Step, code: str, fault: str, remedy: str) -> None:
    report.error(step.origin.position, code, f"The step {quoted(step.id)} {fault}.", remedy)
