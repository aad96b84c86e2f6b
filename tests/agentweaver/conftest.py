import io
import os
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from django.db import connection

from agentweaver.cli import app
from tests.support.runs import agreeable
from tests.support.server import wait_for


@dataclass
class Outcome:
    status: int
    output: str


def converse(screen, keyboard, dialogue, finished):
    """Give each answer once its cue is on the screen. An answer may be something done elsewhere."""
    read = 0
    try:
        for cue, answer in dialogue:
            wait_for(lambda: finished.is_set() or cue in screen.getvalue()[read:])  # noqa: B023
            read = len(screen.getvalue())
            if callable(answer):
                answer()
            else:
                os.write(keyboard, f"{answer}\n".encode())
        # Ctrl-D, so that a question which the test did not expect cannot hang it.
        while not finished.wait(3):
            os.write(keyboard, b"\x04")
    finally:
        connection.close()


@pytest.fixture
def agentweaver(transactional_db, checkout, model, monkeypatch):
    """Runs the command in this process, in the checkout, reading a pipe or a pseudo-terminal."""
    model.respond_with(agreeable)
    monkeypatch.chdir(checkout.path)
    monkeypatch.setenv("COLUMNS", "200")
    for module in ("run", "save", "taking_over"):
        monkeypatch.setattr(f"agentweaver.cli.{module}.start_django", lambda: None)

    def invoke(*arguments, piped="", dialogue=None, screen=io.StringIO):
        screen, finished = screen(), threading.Event()
        with ExitStack() as stack, monkeypatch.context() as patch:
            if dialogue is None:
                stdin, pipe = os.pipe()
                os.write(pipe, piped.encode())
                os.close(pipe)
            else:
                keyboard, stdin = os.openpty()
                stack.callback(os.close, keyboard)
                person = threading.Thread(
                    target=converse, args=[screen, keyboard, dialogue, finished]
                )
                person.start()
                stack.callback(person.join)
            patch.setattr(sys, "stdin", stack.enter_context(os.fdopen(stdin)))
            stack.callback(finished.set)
            patch.setattr(sys, "stdout", screen)
            patch.setattr(sys, "stderr", screen)
            with pytest.raises(SystemExit) as stop:
                app([str(argument) for argument in arguments])
        return Outcome(stop.value.code, screen.getvalue())

    return invoke
