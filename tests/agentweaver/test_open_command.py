"""Working on a run by hand, and talking to its author, from a terminal."""

import io
import uuid
from pathlib import Path

import pytest

from runs.models import Run
from tests.support.model_server import say
from tests.support.runs import verdict, write

pytestmark = pytest.mark.whole_runs

REVIEWED = [write("hello.txt", "Hello\n"), say("Done."), verdict("pass")]


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def run(agentweaver, model):
    model.script(*REVIEWED)
    assert agentweaver("run", "--as-drawn", "Add a greeting").status == 3
    return Run.objects.get()


def test_open_prints_only_the_path_for_a_script_and_hand_back_sends_the_note(
    agentweaver, run, model, checkout
):
    worktree = Path(agentweaver("open", run.pk).output.removesuffix("\n"))
    (worktree / "hello.txt").write_text("Mine\n")
    assert "has taken the run over" in agentweaver("run", "--resume", run.pk).output

    assert agentweaver("hand-back", run.pk, "Look it over").status == 0
    outcome = agentweaver("run", "--resume", run.pk, piped="a\n")

    assert (outcome.status, checkout.read("hello.txt")) == (0, "Mine\n")
    assert "Look it over" in model.requests[3].text


def test_open_starts_the_editor_in_the_worktree_and_offers_to_hand_back(
    agentweaver, run, monkeypatch, checkout
):
    monkeypatch.setenv("VISUAL", "sh -c 'echo Edited > $0/hello.txt'")

    agentweaver("open", run.pk, dialogue=[("[h]and back", "h"), ("A note", "")], screen=Screen)
    agentweaver("run", "--resume", run.pk, piped="a\n")

    assert checkout.read("hello.txt") == "Edited\n"


def test_an_unknown_or_ended_run_is_refused(agentweaver, run):
    agentweaver("run", "--resume", run.pk, piped="a\n")

    assert "There is no run" in agentweaver("open", uuid.uuid4()).output
    assert "has ended" in agentweaver("open", run.pk).output


def test_the_author_answers_a_question_before_the_verdict(agentweaver, run, model):
    model.script(say("To be polite."))

    outcome = agentweaver("run", "--resume", run.pk, piped="q\nWhy?\na\n")

    assert "The commit message:\n  │ Add a greeting" in outcome.output
    assert "│ To be polite." in outcome.output
    assert outcome.status == 0


def test_decline_asks_first_at_a_keyboard(agentweaver, run):
    dialogue = [("[d]ecline", "d"), ("[y]es", "n"), ("[d]ecline", "a")]

    assert agentweaver("run", "--resume", run.pk, dialogue=dialogue).status == 0
