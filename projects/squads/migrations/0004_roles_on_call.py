from django.apps.registry import Apps
from django.db import migrations, models


def keep_edited_squads_as_they_are(apps: Apps, schema_editor: object) -> None:
    """Nothing recorded whether an edited squad had been cast."""
    apps.get_model("squads", "Squad").objects.filter(is_customised=True).update(is_cast=True)


class Migration(migrations.Migration):
    dependencies = [
        ("squads", "0003_shorter_stock_charters"),
    ]

    operations = [
        migrations.AddField(
            model_name="squad",
            name="is_cast",
            field=models.BooleanField(
                default=False,
                help_text="A roster has replaced the starter squad, so nobody is on call.",
            ),
        ),
        migrations.RunPython(keep_edited_squads_as_they_are, migrations.RunPython.noop),
    ]
