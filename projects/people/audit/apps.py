from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "projects.people.audit"

    def ready(self) -> None:
        from projects.people.audit import receivers  # noqa: F401
