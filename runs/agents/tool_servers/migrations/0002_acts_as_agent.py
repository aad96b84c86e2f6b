from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tool_servers", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="toolserver",
            name="acts_as_agent",
            field=models.BooleanField(
                default=False,
                help_text="A call then brings it a run credential, for team memory and messages.",
                verbose_name="let it act as the agent who calls it",
            ),
        ),
    ]
