"""Tools for the project's skills. They act as the run's starter, and save no file."""

from pydantic import Field

from memory.records import legible
from projects.llm.prompts import as_data
from projects.people.accounts.models import User
from runs.agents.tools.base import Call, ToolError
from runs.engine.events import scrub
from runs.intake.authoring.tools import StartersTool
from workflows.skills.document import read_skill
from workflows.skills.library import find_skill, list_skills
from workflows.skills.proposals import propose_skill, version_of


class ReadSkill(StartersTool):
    """Get a skill's SKILL.md and version, or with no id list them all."""

    name = "read_skill"
    outlasts_run = False

    id: str = ""

    def run_as(self, user: User, call: Call) -> str:
        project = call.context.project
        if not self.id:
            skills = list_skills(project)
            lines = [f"{each.id}: {' '.join(each.description.split())[:200]}" for each in skills]
            return as_data("\n".join(lines), "skills") if lines else "The project has no skills."
        if (skill := find_skill(project, self.id)) is None:
            raise ToolError("The project has no such skill.")
        return f"Version {version_of(skill)}\n{as_data(skill.text, 'skill')}"


class ProposeSkill(StartersTool):
    """Propose a new skill, a playbook for later runs, or a change to one. A person decides."""

    name = "propose_skill"

    id: str = Field(description="Lower case, with hyphens")
    text: str = Field(
        description="The whole SKILL.md: YAML front matter with name and description, then Markdown"
    )
    reason: str = Field(min_length=1, max_length=1000)
    version: str = Field("", description="For a change: the one that read_skill gave")

    def run_as(self, user: User, call: Call) -> str:
        context, text = call.context, legible(scrub(self.text))
        proposal = propose_skill(
            user,
            context.project,
            self.id,
            text,
            version=self.version.strip(),
            reason=legible(scrub(self.reason)),
            author=context.step.agent_name or context.step.label,
            run_id=context.run.pk,
        )
        context.announce(
            "agent.proposed_skill", str(proposal.pk), proposalId=proposal.pk, skill=self.id
        )
        if not proposal.is_pending:
            return f"This was proposed before, and a person has {proposal.status} it."
        done = "Proposed. It takes effect only if a person accepts it, on the Skills page."
        return "\n".join([done, *map(str, read_skill(self.id, text.encode()).problems)])


SKILL_TOOLS = (ReadSkill, ProposeSkill)
