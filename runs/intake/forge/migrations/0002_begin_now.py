from typing import Any

from django.db import migrations
from django.utils import timezone


def begin_now(apps: Any, schema_editor: object) -> None:
    """What happened before the upgrade was the webhook's to deliver, and must not fire now."""
    polls = apps.get_model("forge_polling", "Poll").objects
    for connection in apps.get_model("github", "Connection").objects.all():
        polls.create(project_id=connection.project_id, read_until=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("forge_polling", "0001_initial"), ("github", "0002_gitea_and_rounds")]

    operations = [migrations.RunPython(begin_now, migrations.RunPython.noop)]
