import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ToolServer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Agents see its tools as mcp__NAME__TOOL.",
                        max_length=20,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[a-z0-9]+([_-][a-z0-9]+)*\\Z",
                                "Use lower-case letters and digits, with single hyphens or underscores between.",
                            )
                        ],
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=2000, verbose_name="URL")),
                (
                    "allow_private",
                    models.BooleanField(
                        default=False,
                        help_text="For a server on this machine or its network. Only a site admin can.",
                        verbose_name="allow a private address",
                    ),
                ),
                (
                    "command",
                    models.CharField(
                        blank=True,
                        help_text="Runs in the sandbox, and speaks MCP on its standard input and output.",
                        max_length=2000,
                    ),
                ),
                (
                    "has_network",
                    models.BooleanField(
                        default=False, verbose_name="let the command use the network"
                    ),
                ),
                ("encrypted_secrets", models.TextField(blank=True, editable=False)),
                ("secret_names", models.JSONField(blank=True, default=list, editable=False)),
                (
                    "is_enabled",
                    models.BooleanField(default=True, verbose_name="offer its tools to agents"),
                ),
                (
                    "is_required",
                    models.BooleanField(
                        default=False,
                        help_text="Otherwise the step goes on without its tools, and its timeline says so.",
                        verbose_name="fail a step that cannot reach it",
                    ),
                ),
                (
                    "trusts_hints",
                    models.BooleanField(
                        default=False,
                        help_text="A tool that it marks read-only then needs no approval, and reviewers get it.",
                        verbose_name="trust its read-only hints",
                    ),
                ),
                (
                    "needs_approval",
                    models.BooleanField(
                        default=True,
                        help_text="A tool's effects are outside the worktree, where no review can undo them.",
                        verbose_name="ask a person before each call",
                    ),
                ),
                ("allowed_tools", models.JSONField(blank=True, default=list)),
                (
                    "timeout_seconds",
                    models.PositiveSmallIntegerField(
                        default=60,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(600),
                        ],
                        verbose_name="seconds for a call",
                    ),
                ),
                ("tested_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("problem", models.TextField(blank=True, editable=False)),
                ("tested_tools", models.JSONField(blank=True, default=list, editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tool_servers",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP server",
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "name"), name="one_tool_server_per_name"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("url", ""), ("command", ""), _connector="XOR"),
                        name="tool_server_url_or_command",
                    ),
                ],
            },
        ),
    ]
