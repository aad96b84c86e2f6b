"""Automation as JSON."""

from typing import Any

from runs.automation.consent import Objection, project_objection
from runs.automation.events import Forecast
from runs.automation.models import Automation, Firing
from runs.automation.standing import MISSING, automated_workflows, checks
from workflows.triggers.wording import in_words


def outcome_of(firings: list[Firing]) -> dict[str, Any]:
    fired = [each.workflow_id for each in firings if each.outcome == Firing.Outcome.FIRED]
    is_duplicate = not fired and any(each.outcome == Firing.Outcome.DUPLICATE for each in firings)
    return {"duplicate": is_duplicate, "fired_workflow_ids": fired}


def status_of(automation: Automation) -> dict[str, Any]:
    automated = automated_workflows(automation)
    found = checks(automation.project, automated)
    return {
        "is_active": automation.is_active,
        "activated_at": automation.activated_at,
        "activated_by": automation.activated_by.username if automation.activated_by else None,
        "anyone_may_comment": automation.anyone_may_comment,
        **_reason(project_objection(automation)),
        "is_ready": all(check.status != MISSING for check in found),
        "checks": [{"id": c.id, "status": c.status, "message": c.detail} for c in found],
        "workflows": [
            {
                "workflow_id": each.id,
                "version": each.version or None,
                "triggers": [in_words(t) for t in each.workflow.triggers] if each.workflow else [],
                "next_slot": each.next_slot,
                "webhook_path": each.webhook.path if each.webhook else None,
                **_reason(each.objection),
            }
            for each in automated
        ],
    }


def forecast_of(forecast: Forecast) -> dict[str, Any]:
    return {
        "workflow_id": forecast.workflow_id,
        "matches": forecast.matches,
        "would_fire": forecast.objection is None,
        **_reason(forecast.objection),
    }


def _reason(objection: Objection | None) -> dict[str, str | None]:
    code, reason = objection or (None, None)
    return {"reason_code": code, "reason": reason}
