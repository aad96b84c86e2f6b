from types import SimpleNamespace

import pytest

from tests.support.model_server import say
from tests.support.runs import review, work, write

GREETING = "Hello\nand\nwelcome\n"


@pytest.fixture
def propose(start, model, owner):
    """Opens a pull request that adds hello.txt."""

    def open_one(workflow="", task="Add a greeting"):
        model.script(write("hello.txt", GREETING), say("Done.\n\n```commit\nGreet visitors\n```"))
        run = review(owner, work(start(workflow, task)))
        push = run.delivery.pull_requests.get()
        return SimpleNamespace(run=run, number=push.number, head=push.head, commit=push.commit)

    return open_one


@pytest.fixture
def pull(forge, propose):
    """On each forge."""
    return propose()


@pytest.fixture
def on_github(connected, propose):
    return propose()
