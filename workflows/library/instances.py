"""The text of a workflow that is made from a template."""

from collections.abc import Mapping
from dataclasses import replace

from projects.base.yaml import Data, Path
from projects.models import Project
from projects.refusals import Conflict, Refusal
from workflows.language.context.values import InvalidInputs, is_blank, resolve_inputs
from workflows.library.entries import find_workflow
from workflows.library.rewriting import as_copy_of, rewritten


def instance_text(
    project: Project, template_id: str, *, new_id: str, name: str, inputs: Mapping[str, object]
) -> str:
    """The values become the inputs' defaults. What is left out can be given to each run."""
    entry = find_workflow(project, template_id)
    template = entry.valid_workflow()
    if not template.template:
        message = f"{template.id} is not a template. Duplicate it, or give it 'template: true'."
        raise Conflict("not_a_template", message)
    try:
        values = resolve_inputs((replace(i, required=False) for i in template.inputs), inputs)
    except InvalidInputs as error:
        raise Refusal("invalid_inputs", str(error), inputs=error.errors) from error
    own = {"id": new_id, "name": name or template.name, "from_template": template.id}
    changes: dict[Path, Data | None] = {(key,): value for key, value in own.items()}
    changes["template",] = None
    declared = list(template.inputs)
    for index, each in enumerate(declared):
        if not is_blank(inputs.get(each.key)):
            value = values[each.key]
            default = str(value).lower() if isinstance(value, bool) else str(value)
            changes["inputs", index, "default"] = default
            declared[index] = replace(each, default=default)
    intended = replace(
        template,
        id=new_id,
        name=own["name"],
        template=False,
        from_template=template.id,
        inputs=tuple(declared),
    )
    return as_copy_of(template, rewritten(entry.text, changes, intended))
