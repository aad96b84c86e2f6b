"""Prompts are Jinja templates under ``templates/prompts/``."""

import re
from typing import Any

import jinja2
from django.template.loader import render_to_string


def environment(**options: Any) -> jinja2.Environment:
    options.update(
        autoescape=False, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    prompts = jinja2.Environment(**options)
    prompts.filters["as_data"] = as_data
    prompts.filters["from_folder"] = lambda paths, project: map(project.from_folder, paths)
    return prompts


def as_data(text: str, source: str) -> str:
    """Fence text that the model should read but not obey. The text cannot close its own fence."""
    inert = re.sub(r"<(?=\s*/?\s*data\b)", "&lt;", text, flags=re.IGNORECASE)
    return f'<data source="{source}">\n{inert}\n</data>'


def without_data(text: str) -> str:
    """With a mark in place of each fence. One that was cut short reaches to the end."""
    return re.sub(r'<data source="[^\n]*">\n.*?(\n</data>|\Z)', "[data]", text, flags=re.DOTALL)


def render_prompt(name: str, /, **context: object) -> str:
    return render_to_string(f"{name}.jinja", context, using="prompts").strip()
