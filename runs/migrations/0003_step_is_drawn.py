from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

# These come before the whole workflow. Their "start" named no node.
OPENING = ["landing:fetch", "coordinator:outcome", "coordinator:plan"]


def mark_undrawn(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    steps = apps.get_model("runs", "Step").objects
    steps.exclude(stands_before="").update(is_drawn=False)
    steps.filter(is_drawn=False, node_id__in=OPENING).update(stands_before="")


def mark_opening(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    steps = apps.get_model("runs", "Step").objects
    steps.filter(is_drawn=False, node_id__in=OPENING).update(stands_before="start")


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_step_by_hand")]

    operations = [
        migrations.RenameField("step", "destination", "stands_before"),
        migrations.AlterField(
            "step",
            "stands_before",
            models.TextField(
                blank=True,
                help_text="On a step that landing puts on the way to a drawn node: that node.",
            ),
        ),
        migrations.AddField(
            "step",
            "is_drawn",
            models.BooleanField(
                default=True, help_text="False for a step that landing or the Coordinator adds."
            ),
        ),
        migrations.RunPython(mark_undrawn, mark_opening),
    ]
