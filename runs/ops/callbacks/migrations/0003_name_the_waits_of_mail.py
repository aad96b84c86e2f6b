from django.apps.registry import Apps
from django.db import migrations


def name_the_waits(apps: Apps, schema_editor: object) -> None:
    """A person was told only by email, and only of a review, which was known by its tree."""
    mail = apps.get_model("callbacks", "Notification").objects.exclude(recipient=None)
    mail.update(channel="email")
    reviews = apps.get_model("runs", "PendingRequest").objects.filter(kind="review", closed_at=None)
    for each in mail.filter(status="pending"):
        tree_hash = each.payload["data"]["run"]["tree_hash"]
        each.request = reviews.filter(run=each.run_id, run__tree_hash=tree_hash).first()
        each.save(update_fields=["request"])


class Migration(migrations.Migration):
    dependencies = [("callbacks", "0002_waits_and_channels")]

    operations = [migrations.RunPython(name_the_waits, migrations.RunPython.noop)]
