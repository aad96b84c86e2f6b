from django.apps import AppConfig


class ToolServersConfig(AppConfig):
    name = "runs.tool_servers"
    verbose_name = "Agents' tools"
