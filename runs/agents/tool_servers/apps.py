from django.apps import AppConfig


class ToolServersConfig(AppConfig):
    name = "runs.agents.tool_servers"
    verbose_name = "Agents' tools"
