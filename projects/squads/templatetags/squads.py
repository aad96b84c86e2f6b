from django import template

from projects.squads import catalog
from projects.squads.files import importing

register = template.Library()

register.filter("has_roster_on_offer", importing.is_on_offer)


@register.filter
def catalog_role(role_id: str) -> catalog.CatalogRole | None:
    return catalog.castable_roles().get(role_id.lower())


@register.filter
def in_catalog(role_ids: list[str]) -> list[catalog.CatalogRole]:
    return [role for role in map(catalog_role, role_ids) if role]
