from django.apps import AppConfig


class ForgePollingConfig(AppConfig):
    name = "runs.intake.forge"
    label = "forge_polling"
