from django.db import migrations

import testgraph.kernel.ids
import testgraph.textindex.models


class Migration(migrations.Migration):
    dependencies = [
        ("textindex", "0003_vectors"),
    ]

    operations = [
        migrations.AddField(
            model_name="spaceindex",
            name="stamp",
            field=testgraph.kernel.ids.KeyField(
                default=testgraph.textindex.models.new_stamp,
                help_text="Another one whenever its postings change",
                max_length=32,
            ),
        ),
    ]
