from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "projects.audit"

    def ready(self) -> None:
        from projects.audit import receivers  # noqa: F401
