"""What the inspector offers for a field: the project's resources, and the context's values."""

from django.utils.functional import cached_property

from projects.llm.providers.catalog import PROVIDERS
from projects.llm.providers.coding_agents import coding_agents
from projects.llm.providers.selection import default_model_name, model_problem
from projects.settings.schema import DEFAULT_CHECKS
from projects.squads.models import Squad
from workflows.editor.forms import Choices
from workflows.language import Node, Workflow
from workflows.language.context.references import known_paths
from workflows.language.context_grammar import DATE
from workflows.language.rules.context_rules import paths_set_before
from workflows.library.entries import list_with_templates
from workflows.library.resources import Described, Resources, tags_of
from workflows.skills.library import list_skills


class Pickers:
    def __init__(self, resources: Resources) -> None:
        self.resources, self.project = resources, resources.project

    @cached_property
    def options(self) -> dict[str, Choices]:
        """For the agent options that name skills and guardrails."""
        skills = {
            skill.id: Described(skill.description, skill.tags)
            for skill in list_skills(self.project)
            if skill.is_valid
        }
        guardrails = self.resources.guardrails
        return {
            "skills": _same(*skills),
            "skill_tags": _same(*tags_of(skills)),
            "guardrails": _same(*guardrails),
            "guardrail_tags": _same(*tags_of(guardrails)),
        }

    def models(self, workflow: Workflow) -> list[str]:
        """Those in use here, then one of each provider. Any that cannot be called is left out."""
        project = self.project
        names = [
            *(workflow.model, *(node.model for node in workflow.nodes)),
            *(project.model, *Squad.of(project).tier_models.values()),
            *project.members.values_list("model", flat=True),
            default_model_name(),
            # An example in capitals stands for a name that only the server's owner knows.
            *(
                f"{p.id}:{p.example_model}"
                for p in PROVIDERS.values()
                if not p.example_model.isupper() and p.hosted
            ),
            *(agent.name for agent in coding_agents().values() if agent.program),
        ]
        return [name for name in dict.fromkeys(names) if name and not model_problem(name)]

    @property
    def check_sets(self) -> Choices:
        settings = self.resources.settings
        names = [name for name in (settings.checks if settings else ()) if name != DEFAULT_CHECKS]
        return [("", "The default checks"), *_same(*names)]

    @property
    def credentials(self) -> Choices:
        names = self.project.named_tokens.order_by("name").values_list("name", flat=True)
        return [("", "The project's own"), *_same(*names)]

    @cached_property
    def workflows(self) -> dict[str, Workflow]:
        return {e.id: e.workflow for e in list_with_templates(self.project) if e.workflow}

    def callable_from(self, caller: Workflow) -> Choices:
        others = (each for each in self.workflows.values() if each.id != caller.id and each.active)
        return [(each.id, f"{each.name} ({each.id})") for each in others]


def references_at(workflow: Workflow, node: Node) -> list[str]:
    """Where a workflow makes no use of the context, braces are text, except around the date."""
    return paths_set_before(workflow, node) if known_paths(workflow) else [DATE]


def _same(*names: str) -> Choices:
    return [(name, name) for name in names]
