"""Spending stops. The budget is checked before each model call."""

from projects.policies.schema import Budget
from projects.providers.models import ModelCall
from runs.engine.context import StepContext
from runs.models import PendingRequest, Run


def hold_to_budget(context: StepContext) -> None:
    """Park the run while its budget is spent. Each yes from an owner grants as much again."""
    if message := overspending(context.run, context.settings.budget):
        kind = PendingRequest.Kind.BUDGET_EXCEEDED
        context.park(f"budget:{context.step.requests.count()}", kind, message)


def overspending(run: Run, budget: Budget) -> str:
    """Says how the budget is spent, or nothing while some is left."""
    budget_id = run.budget_id
    spent = ModelCall.objects.filter(budget_id=budget_id).totals()
    kind = PendingRequest.Kind.BUDGET_EXCEEDED
    grants = PendingRequest.objects.filter(run__budget_id=budget_id, kind=kind)
    allowances = 1 + grants.filter(answer__approved=True).count()

    if spent.tokens >= (tokens := budget.tokens_per_run * allowances):
        return f"The run has used {spent.tokens:,} tokens of its {tokens:,}."
    if budget.usd_per_run and spent.cost and spent.cost >= budget.usd_per_run * allowances:
        return f"The run has cost ${spent.cost:.2f} of its ${budget.usd_per_run * allowances:.2f}."
    return ""
