import pytest
from playwright.sync_api import expect

from tests.runs.web.pages.server import work_aside
from tests.support.model_server import call
from tests.support.runs import configure

pytestmark = pytest.mark.slow
expect.set_options(timeout=20_000)


def test_an_owner_raises_a_spent_budget_and_is_then_asked_about_a_stalled_agent(
    visit, page, start, model, checkout, owner
):
    configure(checkout, budget={"tokens_per_run": 100}, max_stalled_turns=2)
    model.respond_with(lambda request: call("list_files"))
    run = work_aside(start())
    visit(owner, run)

    page.get_by_label("Tokens to add").fill("900")
    page.get_by_role("button", name="Raise").click()
    expect(page.locator("#run-budget")).to_contain_text("of 1,000")
    work_aside(run)

    expect(page.get_by_role("button", name="Let it go on")).to_be_visible()
    expect(page.locator("#run-budget")).to_contain_text("360 tokens")
