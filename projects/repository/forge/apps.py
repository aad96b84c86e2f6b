from django.apps import AppConfig


class ForgeConfig(AppConfig):
    name = "projects.repository.forge"
    label = "github"  # Its tables and migrations are stored under this.
    verbose_name = "Forges"
