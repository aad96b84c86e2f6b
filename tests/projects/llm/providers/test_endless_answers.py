"""Every call ends, whatever the server goes on sending."""

import pytest

from projects.llm.providers.client import Interrupted, ProviderError
from projects.llm.providers.selection import choose_model
from projects.llm.providers.usage import estimate_tokens
from tests.projects.llm.providers.test_client import ask, failure
from tests.support.model_server import say

pytestmark = pytest.mark.django_db

WORDS = "and so on " * 3


def test_keep_alives_do_not_put_off_the_timeout(any_model, settings):
    settings.AGENTWEAVER_MODEL_TIMEOUT_SECONDS = 0.4
    # Google's SDK takes no comment lines.
    keep_alive = "\n" if choose_model().provider == "google" else ": ping\n\n"
    any_model.script(say("", filler=keep_alive, pause=0.01))

    error = failure()

    assert error.kind == "unreachable"
    assert "did not answer in time" in error.message


def test_an_answer_that_trickles_for_ever_ends_at_the_deadline_and_is_paid_for(model, settings):
    model.script(say("Ok"), say(WORDS, rambles=True, pause=0.01))
    ask()  # Loads the SDK.
    settings.AGENTWEAVER_MODEL_DEADLINE_SECONDS = 1.5
    paid = []

    with pytest.raises(ProviderError, match="AGENTWEAVER_MODEL_DEADLINE_SECONDS"):
        ask(on_unfinished=paid.append)

    assert paid[0].text.startswith("and so on")


def test_an_answer_far_past_the_output_limit_is_cut_off_and_paid_for(any_model, settings):
    settings.AGENTWEAVER_MODEL_MAX_OUTPUT_TOKENS = 100
    any_model.script(say(f"{'x' * 100} " * 9, rambles=True, pause=0.005))
    paid = []

    with pytest.raises(ProviderError, match="far past its output limit of 100 tokens"):
        ask(on_unfinished=paid.append)

    assert estimate_tokens(paid) > 400


def test_a_line_that_never_ends_is_not_read_for_ever(any_model, settings):
    settings.AGENTWEAVER_MODEL_MAX_OUTPUT_TOKENS = 100
    any_model.script(say("Well", filler="x" * 1_000_000, pause=0.05))

    assert "sent more than" in failure().message


def test_a_slow_answer_may_take_longer_than_the_timeout(model, settings):
    model.script(say("Ok"), say("word " * 40, pause=0.05))
    ask()  # Loads the SDK.
    settings.AGENTWEAVER_MODEL_TIMEOUT_SECONDS = 1.5

    assert ask().text == "word " * 40


def test_a_flood_is_interrupted_and_paid_for(any_model):
    any_model.script(say(WORDS, rambles=True))
    heard, paid = [], []

    with pytest.raises(Interrupted):
        ask(on_text=heard.append, should_stop=lambda: bool(heard), on_unfinished=paid.append)

    assert paid[0].text.startswith("".join(heard))
