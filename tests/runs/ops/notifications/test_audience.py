import pytest

from projects.people.accounts.models import User
from runs.intake.board.waiting import able_to_answer, waiting_on
from runs.ops.notifications.actions import save_preferences
from runs.ops.notifications.audience import audience_of

pytestmark = [
    pytest.mark.postgresql,
    pytest.mark.usefixtures("owner", "contributor", "viewer", "outsider", "site_admin"),
]


def told(request):
    return sorted(user.username for user in audience_of(request))


@pytest.mark.parametrize(
    ("kind", "scope", "starter", "expected"),
    [
        ("review", "", "contributor", ["contributor", "owner"]),
        ("review", "", "admin", ["admin", "contributor", "owner"]),
        ("question", "", "contributor", ["contributor"]),
        ("question", "", "admin", ["admin"]),
        ("question", "", None, ["contributor", "owner"]),
        ("question", "", "viewer", ["contributor", "owner"]),
        ("question", "", "outsider", ["contributor", "owner"]),
        ("budget_exceeded", "run", "contributor", ["owner"]),
        ("budget_exceeded", "site_day", "owner", ["admin"]),
    ],
)
def test_by_default_someone_who_can_answer_is_told(ask, make_run, kind, scope, starter, expected):
    run = make_run(created_by=User.objects.filter(username=starter).first())
    request = ask(kind, run, details={"scope": scope})

    assert told(request) == expected
    assert set(able_to_answer(request)) == {u for u in User.objects.all() if waiting_on(u)}


def test_a_childs_wait_is_for_whoever_started_the_root(ask, make_run, contributor):
    child = make_run(parent=make_run(created_by=contributor), created_by=None)
    assert told(ask(run=child)) == ["contributor"]


def test_a_person_can_hear_more_or_less_but_never_what_they_cannot_answer(
    ask, contributor, viewer, outsider
):
    for user in (contributor, viewer, outsider):
        save_preferences(user, about="all")
    assert told(ask()) == ["contributor", "owner"]

    save_preferences(contributor, about="own")
    assert told(ask("review")) == ["owner"]


def test_site_admins_stand_in_for_a_team_whose_accounts_are_closed(ask):
    User.objects.filter(is_superuser=False).update(is_active=False)
    assert told(ask()) == ["admin"]
