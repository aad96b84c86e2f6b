import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_project_folder"),
        ("workflows", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="SkillProposal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("skill_id", models.CharField(max_length=64)),
                ("text", models.TextField()),
                (
                    "base_text",
                    models.TextField(blank=True, help_text="The file that the agent read."),
                ),
                (
                    "base_digest",
                    models.CharField(blank=True, help_text="Empty for a new skill.", max_length=71),
                ),
                ("reason", models.TextField()),
                (
                    "author",
                    models.TextField(help_text="The agent, or the label of an action node."),
                ),
                ("run_id", models.UUIDField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("accepted", "Accepted"),
                            ("rejected", "Rejected"),
                            ("replaced", "Replaced by a later one"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "was_edited",
                    models.BooleanField(default=False, help_text="It was accepted in other words."),
                ),
                ("resolved_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="skill_proposals",
                        to="projects.project",
                    ),
                ),
                (
                    "resolved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
    ]
