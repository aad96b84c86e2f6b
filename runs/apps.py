from django.apps import AppConfig
from django.utils.module_loading import import_string

from workflows.language.tools import supply_catalog


class RunsConfig(AppConfig):
    name = "runs"

    def ready(self) -> None:
        from runs import receivers  # noqa: F401

        supply_catalog(lambda: import_string("runs.agents.tools.catalog.catalog")())
