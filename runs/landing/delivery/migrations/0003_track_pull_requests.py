from typing import Any

from django.db import migrations


def track(apps: Any, schema_editor: object) -> None:
    """Their state becomes known. Nobody agreed to spend on them, so they start no rounds."""
    tracked = apps.get_model("delivery", "TrackedPullRequest").objects
    pushes = apps.get_model("delivery", "PullRequest").objects.exclude(number=None)
    for push in pushes.select_related("delivery__run").order_by("pk"):
        delivery = push.delivery
        delivery.tracked, _ = tracked.get_or_create(
            project_id=delivery.run.project_id,
            repository_id=delivery.repository_id,
            number=push.number,
            defaults={
                "repository": delivery.repository,
                "url": push.url,
                "base": push.base,
                "head": push.head,
                "is_draft": push.is_draft,
                "starts_rounds": False,
            },
        )
        delivery.held_tree = push.tree_hash
        delivery.save(update_fields=["tracked", "held_tree"])


class Migration(migrations.Migration):
    dependencies = [("delivery", "0002_pull_request_loop")]

    operations = [migrations.RunPython(track, migrations.RunPython.noop)]
