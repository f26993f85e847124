"""Erasures and imported entries belong to the ledger. Their tables get the kernel's names, and the kernel adopts them."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("testgraph", "0001_initial")]

    operations = [
        migrations.RenameModel("Report", "AbuseReport"),
        migrations.AlterModelOptions("abusereport", {"verbose_name": "report"}),
        migrations.AlterModelTable("erasure", "kernel_erasure"),
        migrations.AlterModelTable("importedentry", "kernel_importedentry"),
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("Erasure"), migrations.DeleteModel("ImportedEntry")]
        ),
    ]
