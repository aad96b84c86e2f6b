"""A run that ends in the middle of a delivery says what the forge has of it, and sends no more."""

from projects.refusals import Refusal
from projects.repository.forge.connecting import forge_of
from runs.engine.events import emit
from runs.engine.hand_edits import warn
from runs.engine.lease import Lease
from runs.engine.pull_requests import confirm, unconfirmed
from runs.models import Run
from runs.steps.pull_request.publishing import is_pushed, pull_request_holding
from runs.steps.pull_request.reaching import connection_for


def record_interrupted_delivery(lease: Lease, run: Run) -> None:
    if (record := unconfirmed(run)) is None:
        return
    place = f"{record.head} of {record.delivery.repository}"
    try:
        connection = connection_for(run, record.delivery)
        known = forge_of(connection).pulls_between(record.base, record.head)
        pull = pull_request_holding(known, record)
        is_there = pull or is_pushed(connection, record)
    except Refusal as refusal:
        with lease.fenced():
            warn(run, f"The change may have been pushed to {place}. {refusal.message}")
        return
    if is_there and not pull:  # The forge lags, or someone has pushed since.
        pull = next((each for each in known if each.state == "open"), None)
    with lease.fenced():
        if pull:
            confirm(record, pull)
            emit(run, "pull_request.opened", number=record.number, url=record.url, head=record.head)
        elif is_there:
            warn(run, f"The change was pushed to {place}, and no pull request was opened.")
