import secrets
from typing import Any

from django.db import migrations


def found(apps: Any, schema_editor: Any) -> None:
    apps.get_model("kernel", "Space").objects.create(id="spc_" + "0" * 22, kind="commons", name="commons")
    apps.get_model("kernel", "Deployment").objects.create(identity=secrets.token_hex(32))


class Migration(migrations.Migration):
    dependencies = [("kernel", "0001_initial")]
    operations = [migrations.RunPython(found, migrations.RunPython.noop)]
