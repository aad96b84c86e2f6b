from django.urls import reverse

from projects.people.accounts.models import ApiToken


def test_a_token_is_shown_once_works_and_can_be_revoked(client, api, owner):
    client.force_login(owner)
    page = client.post(reverse("accounts:tokens"), {"name": "CI"})
    secret = page.context["secret"]
    bearer = {"Authorization": f"Bearer {secret}"}

    assert secret in page.text
    assert "no-store" in page["Cache-Control"]
    assert secret not in client.get(reverse("accounts:tokens")).text
    assert secret not in str(ApiToken.objects.values().get())
    assert api().get("/api/projects", headers=bearer).status_code == 200
    assert ApiToken.objects.get().last_used_at

    client.post(reverse("accounts:revoke_token", args=[ApiToken.objects.get().pk]))

    refused = api().get("/api/projects", headers=bearer)
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")
    assert "revoked" in refused.json()["message"]


def test_nobody_sees_or_revokes_another_persons_token(client, api, owner, outsider):
    api(owner)
    client.force_login(outsider)

    assert "No tokens" in client.get(reverse("accounts:tokens")).text
    url = reverse("accounts:revoke_token", args=[ApiToken.objects.get().pk])
    assert client.post(url).status_code == 404


def test_a_token_opens_no_page(api, owner):
    assert api(owner).get(reverse("accounts:tokens")).status_code == 302
