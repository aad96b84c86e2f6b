from django.apps import AppConfig


class EditorConfig(AppConfig):
    name = "workflows.editor"
    verbose_name = "Workflow editor"
