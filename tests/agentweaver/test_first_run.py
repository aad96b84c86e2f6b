import pytest

from projects.models import Project
from projects.settings.reading import read_settings
from projects.squads.actions import cast_starter_squad, set_models
from projects.squads.models import Tier
from runs.checks.trials.models import Trial
from tests.support.repositories import Checkout
from tests.support.runs import write


@pytest.fixture
def makefile(checkout):
    checkout.commit({"Makefile": "test:\n\t@echo No greeting yet; test -f hello.txt\n"})


def saved_checks():
    return read_settings(Project.objects.get()).default_checks


def test_proposed_checks_are_tried_saved_and_used(agentweaver, makefile, model):
    model.script(write("hello.txt", "Hello\n"))

    dialogue = [("[t]ry them", "t"), ("[s]ave, ", "s"), ("[a]pprove", "a")]
    outcome = agentweaver("run", "--as-drawn", "Greet", dialogue=dialogue)

    assert (outcome.status, saved_checks()) == (0, ("make test",))
    for shown in ("No greeting yet", "Checks already fail", "Build & Test: passed"):
        assert shown in outcome.output


@pytest.mark.parametrize(("answer", "saved"), [("s", ("make test",)), ("n", ())])
def test_proposed_checks_can_be_saved_untried_or_turned_down(agentweaver, makefile, answer, saved):
    outcome = agentweaver("run", "--as-drawn", "Greet", dialogue=[("[t]ry them", answer)])

    assert (saved_checks(), Trial.objects.count()) == (saved, 0)
    assert ("will be marked unverified" in outcome.output) == (not saved)


def test_piped_answers_are_kept_for_the_run_and_save_nothing(agentweaver, makefile, model):
    model.script(write("hello.txt", "Hello\n"))

    outcome = agentweaver("run", "--as-drawn", "Greet", piped="a\n")

    assert (outcome.status, saved_checks()) == (0, ())
    assert "make test" in outcome.output


def test_an_empty_repository_is_offered_a_first_commit(agentweaver, model, tmp_path):
    empty = Checkout.create(tmp_path / "empty", branch="develop")
    model.script(write("hello.txt", "Hello\n"))

    dialogue = [("[y]es", "y"), ("[a]pprove", "a")]
    outcome = agentweaver("run", "--as-drawn", "Greet", "--repo", empty.path, dialogue=dialogue)

    assert outcome.status == 0
    assert empty.git("show", "develop:hello.txt") == "Hello"


def test_an_empty_repository_gets_no_commit_unasked(agentweaver, tmp_path):
    empty = Checkout.create(tmp_path / "empty")

    outcome = agentweaver("run", "--as-drawn", "Greet", "--repo", empty.path, piped="y\n")

    assert (outcome.status, empty.git("branch")) == (1, "")
    assert "Make a first commit" in outcome.output


def test_with_no_model_it_says_how_to_add_one_before_asking_anything(
    agentweaver, makefile, settings
):
    settings.AGENTWEAVER_MODEL = ""

    outcome = agentweaver("run", "--as-drawn", "Greet", dialogue=[])

    assert outcome.status == 1
    assert "AGENTWEAVER_MODEL" in outcome.output
    assert "make test" not in outcome.output


def test_tier_models_are_enough_without_a_default(agentweaver, owner, project, settings):
    settings.AGENTWEAVER_MODEL = ""
    cast_starter_squad(project)
    set_models(owner, project, tiers=dict.fromkeys(Tier.values, "compatible:tiered"))

    outcome = agentweaver("run", "--as-drawn", "Greet")

    assert project.runs.get().status == "completed", outcome.output


def test_a_detached_head_is_refused(agentweaver, checkout):
    checkout.git("switch", "--quiet", "--detach")

    outcome = agentweaver("run", "--as-drawn", "Greet")

    assert outcome.status == 1
    assert "not on a branch" in outcome.output
