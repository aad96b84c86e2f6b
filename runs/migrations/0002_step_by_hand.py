from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="step",
            name="by_hand",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="A person's edits, which join when the step closes.",
            ),
        ),
    ]
