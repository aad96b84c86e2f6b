"""A run that ends in the middle of a delivery says what GitHub has of it, and sends no more."""

from projects.refusals import Refusal
from projects.repository.github.credentials import client_for
from projects.repository.github.remote import Remote
from runs.engine.events import emit
from runs.engine.hand_edits import warn
from runs.engine.lease import Lease
from runs.engine.pull_requests import unconfirmed
from runs.models import Run
from runs.steps.pull_request.publishing import pull_request_holding, pull_requests_for
from runs.steps.pull_request.reaching import connection_for


def record_interrupted_delivery(lease: Lease, run: Run) -> None:
    if (record := unconfirmed(run)) is None:
        return
    place = f"{record.head} of {record.delivery.repository}"
    try:
        connection = connection_for(run, record.delivery)
        known = pull_requests_for(client_for(connection), connection, record)
        pull = pull_request_holding(known, record)
        is_pushed = pull or Remote(connection).tip(record.head) == record.commit
    except Refusal as refusal:
        with lease.fenced():
            warn(run, f"The change may have been pushed to {place}. {refusal.message}")
        return
    with lease.fenced():
        if pull:
            record.take_number(pull)
            record.save()
            emit(run, "pull_request.opened", number=record.number, url=record.url, head=record.head)
        elif is_pushed:
            warn(run, f"The change was pushed to {place}, and no pull request was opened.")
