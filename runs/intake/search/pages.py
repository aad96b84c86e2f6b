"""The pages and actions that the palette knows, and who is offered each."""

from typing import NamedTuple

from projects.models import Role


class Page(NamedTuple):
    label: str
    url_name: str
    icon: str
    also: str = ""
    """Other words that it is found by."""
    role: Role = Role.VIEWER
    fragment: str = ""


def _setting(label: str, url_name: str, also: str = "", role: Role = Role.VIEWER) -> Page:
    return Page(f"Settings: {label}", url_name, "settings", also, role)


def _site_setting(label: str, url_name: str, also: str = "") -> Page:
    return Page(f"Site settings: {label}", url_name, "server-cog", also)


PROJECT_ACTIONS = (
    Page("Start a run", "runs:list", "play", "new", Role.CONTRIBUTOR, "#id_task"),
    Page("New task", "board:board", "plus", "add capture", Role.CONTRIBUTOR, "#task-new"),
    Page("Generate a workflow", "generation:new", "sparkles", "new", Role.CONTRIBUTOR),
    Page("Import a workflow", "workflows:import", "upload", "", Role.CONTRIBUTOR),
)
SITE_ACTIONS = (Page("New project", "projects:new", "folder-plus", "add create clone"),)

PROJECT_PAGES = (
    Page("Runs", "runs:list", "play"),
    Page("Board", "board:board", "square-kanban", "tasks backlog"),
    Page("Workflows", "workflows:list", "workflow"),
    Page("Skills", "skills:list", "book-open"),
    Page("Team", "squads:team", "users", "squad agents"),
    Page("Team Memory", "memory:decisions", "brain", "decisions"),
    Page("Insights", "insights:project", "chart-column", "cost"),
    Page("Archived tasks", "board:archived", "archive"),
    _setting("General", "projects:settings", "rename branch delete"),
    _setting("Checks", "trials:checks", "tests setup"),
    _setting("Health", "health:project"),
    _setting("Models", "squads:models"),
    _setting("Budget", "budgets:project", "cost"),
    _setting("Sandbox", "policies:sandbox", "network"),
    _setting("Web", "policies:web", "internet browser search hosts"),
    _setting("Review", "policies:review"),
    _setting("Pickup", "board:settings"),
    _setting("Guardrails", "guardrails:settings"),
    _setting("Forge", "forge:settings", "github gitea forgejo pull requests"),
    _setting("MCP servers", "tool_servers:list", "tools"),
    _setting("Callbacks", "callbacks:settings", "webhooks"),
    _setting("Unattended", "automation:unattended", "triggers schedules"),
    _setting("People", "projects:people", "members invite"),
    _setting("Audit log", "audit:project", role=Role.OWNER),
)
SITE_PAGES = (
    Page("Needs you", "board:needs_you", "inbox", "inbox reviews questions"),
    Page("Projects", "projects:list", "layout-grid"),
    Page("All insights", "insights:all", "chart-no-axes-combined"),
    Page("Blueprints", "blueprints:catalog", "drafting-compass"),
    Page("Notifications", "notifications:settings", "bell", "account email chat"),
    Page("Password", "account_change_password", "circle-user-round", "account"),
    Page("API tokens", "accounts:tokens", "key-round", "account"),
    Page("API reference", "openapi:reference", "braces", "rest"),
)
SITE_ADMIN_PAGES = (
    _site_setting("Models", "providers:settings", "providers keys"),
    _site_setting("Site budget", "budgets:site", "cost"),
    _site_setting("GitHub", "forge:site"),
    _site_setting("Health", "health:site"),
    _site_setting("Accounts", "accounts:list", "people users invite"),
    _site_setting("Audit log", "audit:site"),
)
