from django.apps import AppConfig
from django.utils.module_loading import import_string

from workflows.language.tools import supply_catalog


class RunsConfig(AppConfig):
    name = "runs"

    def ready(self) -> None:
        from runs import receivers  # noqa: F401
        from runs.engine.events import events_added
        from runs.live import relay

        if relay.is_configured():
            events_added.connect(relay.ring_after_commit)

        supply_catalog(lambda: import_string("runs.agents.tools.catalog.catalog")())
