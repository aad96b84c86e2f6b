"""An agent that never gets anywhere is stopped. Each of these also gives up by itself."""

import pytest

from projects.llm.providers.models import ModelCall

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("AGENTWEAVER_AGENT_SILENCE_SECONDS", "said nothing for 1 seconds"),
        ("AGENTWEAVER_MODEL_DEADLINE_SECONDS", "more than 1 seconds on one answer"),
    ],
)
def test_keep_alives_put_off_neither_limit_on_time(take, settings, setting, complaint):
    def play(agent):
        import time

        for _ in range(40):
            agent.say("")
            agent.update("usage_update", used=1, size=100)
            time.sleep(0.1)
        agent.say("Done.")

    setattr(settings, setting, 1)

    assert complaint in take(play).pending_request().message


def test_the_deadline_starts_again_with_each_round_of_tool_calls(take, settings):
    def play(agent):
        import time

        for _ in range(10):
            agent.ask("read", "Read", ["README.md"])
            time.sleep(0.4)
        agent.say("Done.")

    settings.AGENTWEAVER_MODEL_DEADLINE_SECONDS = 3

    assert take(play).steps.first().output == "Done."


def test_a_flood_of_thought_is_cut_off_and_counted(take):
    def play(agent):
        for _ in range(30):
            agent.update("agent_thought_chunk", content={"type": "text", "text": "Hm. " * 25_000})
        agent.say("Done.")

    run = take(play)

    assert run.status_reason == "agent_failed"
    assert ModelCall.objects.get(run_id=run.pk).output_tokens > 250_000


def test_an_agent_that_passes_a_ceiling_fails_by_name(take, settings):
    def play(agent):
        import time

        held = b"x" * 150_000_000
        time.sleep(8)
        agent.say(str(len(held)))

    settings.AGENTWEAVER_COMMAND_MEMORY_MB = 100

    run = take(play)

    assert run.status_reason == "ceiling_reached"
    assert "memory ceiling of 100 MB" in run.status_message
