import pytest

from projects.refusals import Refusal
from runs.engine.routing.required_gates import current_proofs
from tests.support.model_server import say
from tests.support.runs import configure, path_of, write

pytestmark = pytest.mark.whole_runs

NODES = {"id": "write"}, {"id": "check", "type": "build_test", "checks": "Quick"}


def test_a_named_set_runs_and_the_default_one_must_pass_too(run_through, model, checkout):
    configure(checkout, checks={"quick": ["echo quick"], "default": ["echo full"]})
    model.script(write("a.txt", "a"))

    run = run_through(*NODES)

    proofs = current_proofs(run)
    assert proofs["checks:quick"].note == "Passed: `echo quick`"
    assert proofs["checks"].note == "Passed: `echo full`"
    assert run.status == "awaiting_review"


def test_a_passing_named_set_cannot_carry_a_failing_tree_to_review(run_through, model, checkout):
    configure(checkout, checks={"quick": ["true"], "default": ["test ! -e a.txt"]})
    model.script(write("a.txt", "a"), say("Done."))

    run = run_through(*NODES, limits={"code_strikes": 1, "fixer_rounds": 0})

    assert path_of(run)[-2:] == ["landing:checks:request-changes", "landing:fix"]


def test_an_unknown_set_is_refused_before_any_spend_and_shown_in_the_library(
    run_through, model, project, owner, client, api
):
    with pytest.raises(Refusal, match="lacks: Quick") as refused:
        run_through(*NODES)

    assert refused.value.code == "check_set_missing"
    assert not model.requests
    assert not project.runs.exists()
    client.force_login(owner)
    for page in ("", "row/"):
        assert "check set" in client.get(f"/projects/{project.pk}/workflows/{page}").text
    shown = api(owner).get(f"/api/projects/{project.pk}/workflows/row").json()
    assert shown["missing_check_sets"] == ["Quick"]
