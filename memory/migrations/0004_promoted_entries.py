from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_name_editors"),
    ]

    operations = [
        migrations.AddField(
            model_name="inboxentry",
            name="is_promoted",
            field=models.BooleanField(
                default=False,
                help_text="The Coordinator, who wrote it, has put it to its run's review.",
            ),
        ),
    ]
