from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("testgraph", "0002_hand_over_ledger_models"),
    ]

    operations = [
        migrations.AlterField(
            model_name="moderation",
            name="action",
            field=models.CharField(
                choices=[
                    ("trust", "Trust"),
                    ("distrust", "Distrust"),
                    ("suspend", "Suspend"),
                    ("reinstate", "Reinstate"),
                    ("link_google", "Link Google"),
                    ("unlink_google", "Unlink Google"),
                    ("take_down", "Take Down"),
                    ("put_back", "Put Back"),
                    ("dismiss", "Dismiss"),
                    ("withdraw_all", "Withdraw All"),
                    ("restore_all", "Restore All"),
                    ("rename", "Rename"),
                    ("undo", "Undo"),
                ],
                max_length=20,
            ),
        ),
    ]
