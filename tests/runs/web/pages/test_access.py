import uuid

import pytest
from django.urls import reverse

from tests.support.changes import changes_of

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def addresses(in_review, owner):
    run, step = in_review, in_review.steps.first()
    diff = reverse("runs:diff", args=[run.pk, changes_of(owner, run).whole.token])
    pages = [
        run.project.get_absolute_url(),
        run.get_absolute_url(),
        reverse("runs:step", args=[run.pk, step.pk]),
        reverse("runs:step", args=[run.pk, step.pk, 5]),
        diff,
        f"{diff}?path=hello.txt",
        f"{diff}from/1/",
    ]
    controls = [
        reverse("runs:new", args=[run.project_id]),
        *(
            reverse(f"runs:{name}", args=[run.pk])
            for name in ("review", "steer", "retry", "cancel")
        ),
        *(
            reverse(f"runs:{name}", args=[run.pk, uuid.uuid4()])
            for name in ("answer", "decide", "carry_on", "outcome")
        ),
    ]
    return pages, controls


def statuses(send, urls):
    return {send(url).status_code for url in urls}


def test_every_member_reads_every_page(addresses, as_user, owner, contributor, viewer):
    for member in (owner, contributor, viewer):
        assert statuses(as_user(member).get, addresses[0]) == {200}


def test_only_contributors_and_owners_use_the_controls(
    addresses, as_user, owner, contributor, viewer, in_review
):
    assert statuses(as_user(viewer).post, addresses[1]) == {403}
    assert in_review.pending_request()
    for member in (contributor, owner):
        assert statuses(as_user(member).post, addresses[1]) <= {200, 302}
    in_review.refresh_from_db()
    assert in_review.status == "cancelled"


def test_nothing_exists_for_an_outsider_and_a_stranger_must_sign_in(
    addresses, as_user, outsider, client
):
    pages, controls = addresses
    assert statuses(as_user(outsider).get, pages) == {404}
    assert statuses(as_user(outsider).post, controls) == {404}
    for url in [*pages, *controls, reverse("runs:demo")]:
        assert client.post(url).url.startswith(reverse("account_login"))


def test_a_viewer_is_shown_no_controls(in_review, read, viewer, contributor):
    for control in ("hx-post", "data-line", 'name="feedback"'):
        assert control in read(in_review, contributor)
        assert control not in read(in_review, viewer)
    assert "Start run" in read(in_review.project, contributor)
    assert "Start run" not in read(in_review.project, viewer)


def test_a_step_or_a_diff_cannot_be_read_through_another_run(in_review, start, as_user, owner):
    other, token = start(), changes_of(owner, in_review).whole.token
    urls = [
        reverse("runs:step", args=[other.pk, in_review.steps.first().pk]),
        reverse("runs:diff", args=[other.pk, token]),
        reverse("runs:diff", args=[in_review.pk, "made-up"]),
    ]
    assert statuses(as_user(owner).get, urls) == {404}
