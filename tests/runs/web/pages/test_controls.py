import pytest
from django.urls import reverse

from runs.models import Run
from tests.support.model_server import call, fail
from tests.support.runs import configure, review, work, write

pytestmark = pytest.mark.whole_runs


@pytest.fixture
def press(as_user, owner):
    def post(name, run, user=owner, **form):
        about_request = name in ("answer", "decide", "carry_on")
        args = [run.pk, run.pending_request().pk] if about_request else [run.pk]
        url = reverse(f"runs:{name}", args=args)
        return as_user(user).post(url, form, headers={"HX-Request": "true"})

    return post


def test_approving_the_tree_on_the_page_lands_it(in_review, press, read, checkout):
    assert f'name="tree_hash" value="{in_review.tree_hash}"' in read(in_review)
    response = press("review", in_review, verdict="approved", tree_hash=in_review.tree_hash)
    assert response["HX-Redirect"] == in_review.get_absolute_url()
    assert "Merged into trunk" in read(work(in_review))
    assert checkout.read("hello.txt") == "Hello\n"


@pytest.mark.parametrize(
    ("wrong", "status", "cause"),
    [
        ({"tree_hash": "0" * 40}, 409, "no longer the one you looked at"),
        ({"tree_hash": ""}, 400, "which change it is about"),
        ({"verdict": "request-changes"}, 400, "Say what should change"),
        ({"comment:new:x:hello.txt": "Here"}, 400, "which line it is about"),
    ],
)
def test_a_refused_review_is_a_toast(in_review, press, wrong, status, cause):
    form = {"verdict": "approved", "tree_hash": in_review.tree_hash, **wrong}
    response = press("review", in_review, **form)
    assert (response.status_code, response["HX-Retarget"]) == (status, "#toasts")
    assert cause in response.text
    assert in_review.pending_request()


def test_line_comments_are_sent_and_blank_ones_are_not(in_review, press):
    comments = {"comment:old:3:a:b.txt": "One\r\nTwo", "comment:new:1:hello.txt": " "}
    press("review", in_review, verdict="request-changes", tree_hash=in_review.tree_hash, **comments)
    assert in_review.requests.get().answer["comments"] == [
        {"path": "a:b.txt", "line": 3, "side": "old", "text": "One\nTwo", "number": 1}
    ]


def test_a_question_is_shown_and_answered(start, model, press, read):
    model.script(call("ask_question", question="Which **colour**?"))
    run = work(start())
    assert "Which <strong>colour</strong>?" in read(run)
    assert press("answer", run, answer=" ").status_code == 400
    press("answer", run, answer="Teal")
    assert "owner answered" in read(run)
    assert run.requests.get().answer == {"answer": "Teal"}


@pytest.mark.parametrize(
    ("decision", "approved", "scope"),
    [("once", True, "once"), ("run", True, "run"), ("deny", False, "once")],
)
def test_a_command_is_shown_and_decided(start, model, press, read, decision, approved, scope):
    model.script(call("run_command", command="rm -rf ~/x"))
    run = work(start())
    assert '<pre class="code wrap">rm -rf ~/x</pre>' in read(run)
    press("decide", run, decision=decision)
    assert run.requests.get().answer == {"approved": approved, "scope": scope}


def test_a_blocked_landing_names_the_files_and_is_tried_again(
    in_review, owner, checkout, press, read
):
    checkout.write({"hello.txt": "Mine\n"})
    assert "hello.txt</pre>" in read(review(owner, in_review))
    (checkout.path / "hello.txt").unlink()
    press("carry_on", in_review)
    assert work(in_review).status == "merged"


def test_only_an_owner_extends_the_budget(start, model, checkout, press, read, contributor):
    configure(checkout, budget={"tokens_per_run": 100})
    model.script(write("a.txt", "a"))
    run = work(start())
    assert "Allow as much again" in read(run)
    assert "Allow as much again" not in read(run, contributor)
    assert press("carry_on", run, contributor).status_code == 403
    press("carry_on", run)
    assert run.pending_request() is None


@pytest.mark.parametrize("status", [429, 503])
def test_a_wait_for_the_provider_shows_when_it_ends(start, model, read, status):
    model.script(fail(status, "Busy", retry_after=600))
    run = work(start())
    assert f'datetime="{run.pending_request().wake_at.isoformat()}"' in read(run)
    assert "Waiting for you" not in read(run.project)


def test_a_cancelled_run_is_retried_as_a_new_one(in_review, press, read):
    press("cancel", in_review)
    assert "owner cancelled the run" in read(in_review)
    response = press("retry", in_review)
    retry = Run.objects.get(retried_from=in_review)
    assert response["HX-Redirect"] == retry.get_absolute_url()
    assert retry.get_absolute_url() in read(in_review)
