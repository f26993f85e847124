from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="may_relay",
            field=models.BooleanField(default=True, help_text="It may change what others saved, on the person's words"),
        ),
    ]
