import pytest
from django.urls import reverse

from tests.workflows.sources import graph
from workflows.editor.actions import open_draft

SKILL = "---\nname: style\ndescription: How we write.\ntags: [prose]\n---\nBe brief.\n"


def naming(root="", work="", tests=""):
    nodes = {"work": f"prompt, {work}", "tests": f"build_test, {tests}", "done": "terminal"}
    return graph(nodes, "work>tests tests>done:approved tests>work:request-changes") + root


@pytest.fixture(autouse=True)
def skill(checkout):
    checkout.write({".agentweaver/skills/style/SKILL.md": SKILL})


@pytest.mark.parametrize(
    ("where", "code", "words"),
    [
        ({"work": "skills: [stile]"}, "skill_missing", "Did you mean"),
        ({"root": "skill_tags: [verse]"}, "skill_missing", "no skill with the tag"),
        ({"root": "guardrails: [manners]"}, "guardrail_missing", "no guardrail"),
        ({"work": "guardrail_tags: [x]"}, "guardrail_missing", "no guardrail with the tag"),
        ({"work": "model: best"}, "model_missing", "is not a model name"),
        ({"tests": "checks: quick"}, "check_set_missing", "no check set"),
        ({"root": "credential: bot"}, "credential_missing", "no credential"),
    ],
)
def test_a_name_that_the_project_lacks_is_a_warning_everywhere(
    client, api, owner, project, folder, where, code, words
):
    text, url = naming(**where), f"/api/projects/{project.pk}/workflows"
    (folder / "sample.yaml").write_text(text)
    client.force_login(owner)

    detail = client.get(reverse("workflows:detail", args=[project.pk, "sample"])).text
    listing = client.get(reverse("workflows:list", args=[project.pk])).text
    editor = client.get(open_draft(owner, project, workflow_id="sample").get_absolute_url()).text

    assert all(words in page for page in (detail, listing, editor))
    assert "Valid" not in detail
    for answer in (
        api(owner).get(f"{url}/sample"),
        api(owner).post(f"{url}/validate", {"yaml": text}),
    ):
        [problem] = answer.json()["problems"]
        assert (problem["code"], problem["severity"]) == (code, "warning")
        assert next(iter(where.values())) in text.splitlines()[problem["line"] - 1]


def test_names_that_exist_are_sound_in_any_letter_case(client, owner, project, folder):
    work = "skills: [Style], skill_tags: [Prose], guardrails: [PII], guardrail_tags: [privacy]"
    (folder / "sample.yaml").write_text(naming(work=work, tests="checks: Default"))
    client.force_login(owner)

    assert "Valid" in client.get(reverse("workflows:detail", args=[project.pk, "sample"])).text


def test_a_caller_shares_the_warning_and_is_named_before_the_trash(client, owner, project, folder):
    caller = graph({"call": "workflow, workflow: inner", "done": "terminal"}, "call>done")
    (folder / "sample.yaml").write_text(caller)
    (folder / "inner.yaml").write_text(naming(work="skills: [gone]").replace("sample", "inner"))
    client.force_login(owner)

    page = client.get(reverse("workflows:list", args=[project.pk])).text

    assert "It calls &#x27;inner&#x27;. This project has no skill" in page
    assert "It is a step of Sample, which will then be invalid. Move it to the trash?" in page
