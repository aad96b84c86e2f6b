import pytest
from django.contrib.auth.models import Permission

pytestmark = pytest.mark.postgresql


def test_a_site_admin_reads_and_cancels_a_run(client, site_admin, in_review):
    client.force_login(site_admin)
    assert b"Add a greeting" in client.get(f"/admin/runs/run/{in_review.pk}/change/").content
    assert b"run.started" in client.get("/admin/runs/event/", {"q": in_review.pk}).content

    client.post("/admin/runs/run/", {"action": "cancel", "_selected_action": in_review.pk})

    in_review.refresh_from_db()
    assert in_review.status == "cancelled"


def test_a_model_permission_opens_no_run(client, outsider, start):
    start()
    outsider.is_staff = True
    outsider.save()
    outsider.user_permissions.add(Permission.objects.get(codename="view_run"))
    client.force_login(outsider)

    assert client.get("/admin/runs/run/").status_code in (302, 403)
