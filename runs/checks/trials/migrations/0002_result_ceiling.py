from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="result",
            name="ceiling",
            field=models.CharField(
                blank=True,
                db_default="",
                help_text="The ceiling that stopped it, if any.",
                max_length=10,
            ),
        ),
    ]
