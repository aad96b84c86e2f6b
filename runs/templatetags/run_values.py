from django import template

from runs.web.pages.values import shown_context, shown_inputs, untested_bug

register = template.Library()
register.filter(shown_context)
register.filter(shown_inputs)
register.filter(untested_bug)
