import json
from typing import Any

from django.db import migrations


def restate(apps: Any, schema_editor: Any) -> None:
    """An unfinished erasure of a personal space goes on where it was."""
    jobs = apps.get_model("kernel", "PendingJob").objects
    for job in jobs.filter(function="portability.account_erasure.erase_personal_space"):
        connection_id, phase, last_id = job.keys[0].split(" ")
        job.function = "portability.account_erasure.erase_a_step"
        job.keys = [json.dumps([connection_id, [], int(phase), last_id])]
        job.save()


class Migration(migrations.Migration):
    dependencies = [("kernel", "0009_pending_jobs")]

    operations = [migrations.RunPython(restate, migrations.RunPython.noop)]
