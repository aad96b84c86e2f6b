"""Agents propose skills, and nothing changes until a person accepts one."""

import re
from uuid import uuid4

import pytest
from django.urls import reverse

from projects.refusals import Refusal
from runs.agents.tools import Call
from runs.intake.authoring.skills import ProposeSkill
from tests.runs.agents.files.conftest import OpenStep
from tests.support.html_forms import posting_forms
from tests.support.model_server import call
from tests.support.runs import one_step, work
from workflows.skills import proposals
from workflows.skills.library import find_skill

FILE = ".agentweaver/skills/triage/SKILL.md"


def skill(body="Look.", front=""):
    return f"---\nname: triage\ndescription: Sorts bugs.\n{front}---\n{body}\n"


@pytest.fixture
def propose(owner, project, checkout):
    run_id = uuid4()

    def make(text, over=None, **options):
        if over is not None:
            checkout.write({FILE: over})
        version = proposals.version_of(find_skill(project, "triage"))
        given = {"version": version, "reason": "It helps.", "author": "Vega", "run_id": run_id}
        return proposals.propose_skill(owner, project, "triage", text, **given | options)

    return make


def code_of(action, *arguments, **options):
    with pytest.raises(Refusal) as refused:
        action(*arguments, **options)
    return refused.value.code


@pytest.mark.whole_runs
def test_an_agent_reads_and_proposes_and_a_person_edits_and_accepts(
    start, model, project, checkout, client, contributor
):
    checkout.write({FILE: skill().replace("\n", "\r\n")})
    change = {"id": "triage", "text": skill("Look <twice>.\u202e"), "reason": "Once missed it."}
    model.script(
        call("propose_skill", **change),
        call("read_skill", id="triage"),
        lambda asked: call(
            "propose_skill", **change, version=re.search(r"Version (\w+)", asked.last)[1]
        ),
    )
    run = work(start(one_step()))
    assert "triage exists. Read it" in model.requests[1].last
    assert find_skill(project, "triage").instructions == "Look."

    client.force_login(contributor)
    url = project.skill_proposals.get().get_absolute_url()
    step = reverse("runs:step", args=[run.pk, run.steps.first().pk])
    for page in (step, f"/projects/{project.pk}/skills/"):
        assert f'href="{url}"' in client.get(page).text
    page = client.get(url).text
    assert "<del>Look.</del><ins>Look &lt;twice&gt;.\ufffd</ins>" in page
    [form] = [each for each in posting_forms(page) if "text" in each.values]
    edited = skill("Look twice.").replace("\n", "\r\n")
    assert client.post(url, form.values | {"text": edited}).status_code == 302

    assert (checkout.path / FILE).read_bytes() == edited.encode()
    assert "Accepted with edits" in client.get(url).text


@pytest.mark.whole_runs
def test_a_replayed_call_makes_no_second_proposal_even_once_it_is_accepted(start, owner, project):
    step = OpenStep(start(one_step()))
    tool = ProposeSkill(id="triage", text=skill(), reason="New.")

    tool.run(Call(step.context, "1"))
    tool.run(Call(step.context, "1"))
    proposals.accept_proposal(owner, project.skill_proposals.get())

    assert "a person has accepted it" in tool.run(Call(step.context, "1"))
    assert project.skill_proposals.count() == 1
    assert step.context.run.events.filter(type="agent.proposed_skill").count() == 1


@pytest.mark.parametrize("over", [None, skill()], ids=["new", "changed"])
def test_a_skill_that_changed_meanwhile_is_never_overwritten(
    propose, owner, checkout, client, over
):
    proposal = propose(skill("The agent's."), over)
    checkout.write({FILE: skill("Mine.")})

    assert code_of(proposals.accept_proposal, owner, proposal) == "skill_changed"
    assert checkout.read(FILE) == skill("Mine.")
    client.force_login(owner)
    assert "cannot be accepted" in client.get(proposal.get_absolute_url()).text
    assert code_of(propose, skill("Again."), version="0" * 12) == "skill_changed"


@pytest.mark.parametrize("held", [b"Caf\xe9", b"x" * 100_001, None], ids=["latin", "long", "link"])
def test_a_file_that_nobody_could_be_shown_is_never_overwritten(propose, owner, checkout, held):
    earlier, file = propose(skill("New.")), checkout.path / FILE
    file.parent.mkdir(parents=True)
    file.write_bytes(held) if held else file.symlink_to("elsewhere.md")

    assert code_of(propose, skill("Other.")) == "skill_unreadable"
    assert proposals.is_outdated(earlier)


@pytest.mark.whole_runs
def test_one_agent_does_not_replace_anothers_proposal(propose, project, start):
    propose(skill("Vega's."))
    propose(skill("Orion's."), author="Orion")
    parent = start(one_step())
    for branch in "ab":
        context = OpenStep(start(one_step())).context
        context.run.parent = parent
        ProposeSkill(id="triage", text=skill(branch), reason="New.").run(Call(context, "1"))

    assert project.skill_proposals.filter(status="pending").count() == 4


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        ("allowed-tools: Read\n", "allowed-tools: Read Bash\n", "newly allows Bash."),
        ("allowed-tools: Bash(make)\n", "allowed-tools: Bash(make:*)\n", "allows Bash(make:*)"),
        ("allowed-tools: Read\n", "", "no longer limits"),
        ("allowed-tools: Read\n", "allowed-tool: Read\n", "no longer limits"),
        ("", "allowed-tools: Bash\n", "newly allows Bash."),
        ("allowed-tools: Bash\n", "allowed-tools: Bash\ntags: docs\n", "the tag docs"),
        ("allowed-tools: Read Bash\n", "allowed-tools: read_file Bash(git:*)\n", ""),
        ("", "tags: docs\n", ""),
    ],
)
def test_wider_tools_must_be_allowed_in_so_many_words(
    propose, owner, checkout, before, after, said
):
    proposal = propose(skill(front=after), skill(front=before))
    if said:
        with pytest.raises(Refusal, match=re.escape(said)):
            proposals.accept_proposal(owner, proposal)
        assert checkout.read(FILE) == skill(front=before)

    proposals.accept_proposal(owner, proposal, allow_tools=bool(said))

    assert checkout.read(FILE) == skill(front=after)


def test_what_cannot_be_proposed(propose, project):
    assert code_of(propose, "No front matter.") == "skill_invalid"
    assert code_of(propose, skill(), skill()) == "skill_unchanged"
    *_, last = [propose(skill(f"Try {n}.")) for n in range(proposals.MAX_PER_RUN)]
    assert code_of(propose, skill("One more.")) == "too_many_proposals"
    assert list(project.skill_proposals.filter(status="pending")) == [last]
    assert propose(last.text, run_id=uuid4()) == last


def test_rest(propose, api, project, contributor, viewer, outsider, checkout):
    proposal = propose(skill("Run it.", "allowed-tools: Bash\n"), skill())
    listing = f"/api/projects/{project.pk}/skill-proposals"
    url = f"{listing}/{proposal.pk}"

    assert [each["id"] for each in api(viewer).get(listing).json()] == [proposal.pk]
    shown = api(viewer).get(url).json()
    assert shown["diff"].endswith("-Look.\n+Run it.")
    assert shown["widens_tools"] == ["It newly allows Bash."]
    for verb in ("accept", "reject"):
        assert api(viewer).post(f"{url}/{verb}").status_code == 403
        assert api(outsider).post(f"{url}/{verb}").status_code == 404
    person = api(contributor)
    assert "tools_widened" in person.post(f"{url}/accept").text
    assert "skill_invalid" in person.post(f"{url}/accept", {"text": "x"}, format="json").text
    assert person.post(f"{url}/reject").json()["status"] == "rejected"
    late = person.post(f"{url}/accept", {"allow_tools": True}, format="json")
    assert (late.status_code, checkout.read(FILE)) == (409, skill())

    other = propose(skill("Run it twice.", "allowed-tools: Bash\n"))
    person.post(f"{listing}/{other.pk}/accept", {"allow_tools": True}, format="json")
    assert (checkout.read(FILE), person.get(listing).json()) == (other.text, [])
