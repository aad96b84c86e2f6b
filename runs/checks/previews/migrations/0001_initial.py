import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Preview",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tree_hash", models.CharField(max_length=64)),
                (
                    "problem",
                    models.TextField(blank=True, help_text="Why the app was never healthy."),
                ),
                (
                    "pages",
                    models.JSONField(
                        default=list, help_text="[{path, status, content_type, body, truncated}]"
                    ),
                ),
                ("log", models.TextField(blank=True)),
                (
                    "screenshot",
                    models.BinaryField(blank=True, default=b"", help_text="A PNG image."),
                ),
                (
                    "caption",
                    models.TextField(
                        blank=True, help_text="The screenshot's path, or why there is none."
                    ),
                ),
                (
                    "step",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="preview",
                        to="runs.step",
                    ),
                ),
            ],
        ),
    ]
