from django.apps import AppConfig


class SettingsConfig(AppConfig):
    name = "projects.settings"
    label = "policies"
