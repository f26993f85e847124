"""A new kind of record needs its model and nothing else."""

import json
from dataclasses import replace

import pytest
from django.core import checks
from django.db import models
from django.test.utils import isolate_apps

from evidence.models import Assessment
from testgraph.kernel.checks import RECORDS_TAG
from testgraph.kernel.models import Record
from tests.cast import GPT
from tests.harness.client import McpClient, Refused
from tests.harness.website import Website

PIN = """
from accounts.principals import for_key
from testgraph.kernel.executor import batch
from tests.portability.pins.models import Pin
with batch("pin", for_key({key!r}), None, "test") as write:
    print(write.create(Pin, experience_id={experience_id!r}, caption={caption!r}, words=2).id)
"""


class Pinning:
    def __init__(self, installation, server, key, ai):
        self.installation, self.server, self.key, self.ai = installation, server, key, ai

    def python(self, code):
        return self.installation.quickly("shell", "--no-imports", "--command", code)

    def pin(self, caption):
        experience_id = self.ai.save_experience(subject="Ferry", text=f"Trip {len(caption)}.")["experience_id"]
        return experience_id, self.python(PIN.format(key=self.key, experience_id=experience_id, caption=caption))

    def captions(self):
        code = "from tests.portability.pins.models import Pin; print(sorted(one.caption for one in Pin.objects.all()))"
        return self.python(code)

    def website(self, user, *options):
        return Website(self.server.url, self.installation.login_link(user, *options))


@pytest.fixture
def pinning(installation):
    installation.environment["DJANGO_SETTINGS_MODULE"] = "tests.portability.pins_settings"
    installation.quickly("migrate", "--run-syncdb")
    key = installation.key("ada", "gpt")
    with installation.serve() as server, McpClient(server.mcp_url, key, GPT) as ai:
        yield Pinning(installation, server, key, ai)


def test_a_new_record_is_fetched_listed_exported_restored_verified_and_erased(pinning, tmp_path):
    installation, ai = pinning.installation, pinning.ai
    first_experience, first = pinning.pin("first xyzzy")
    _, second = pinning.pin("second plugh")

    assert "first xyzzy" in ai.fetch(id=first)["text"]
    stranger = McpClient(pinning.server.mcp_url, installation.key("sam", "gpt"), GPT)
    with stranger, pytest.raises(Refused, match="NOT_FOUND"):
        stranger.fetch(id=first)
    assert second in pinning.website("ada", "--moderator").page("/admin/pins/pin/")

    export = tmp_path / "space.jsonl"
    installation.quickly("export_space", str(export), "--user", "ada")
    lines = [json.loads(line) for line in export.read_text().splitlines()]
    assert [line["sealed"]["id"] for line in lines if line["type"] == "pin"] == [first, second]
    installation.quickly("import_space", str(export), "--user", "copy")
    assert pinning.captions() == str(["first xyzzy"] * 2 + ["second plugh"] * 2)
    assert installation.quickly("verify").startswith("OK")

    change = f"from tests.portability.pins.models import Pin; Pin.objects.filter(id={second!r}).update({{}})"
    pinning.python(change.format("words=9"))
    assert f"The pin {second} has a wrong cached words" in installation.run("verify", check=False).stdout
    assert installation.quickly("verify", "--rebuild").startswith("OK")

    pinning.website("copy").post("/account/erase", confirm="erase")
    assert pinning.captions() == str(["", "", "first xyzzy", "second plugh"])
    pinning.website("ada").act("erase", first_experience)
    assert pinning.captions() == str(["", "", "", "second plugh"])


def problems():
    return [error.msg for error in checks.run_checks(tags=[RECORDS_TAG])]


def test_the_check_fails_on_a_record_without_a_declaration(monkeypatch):
    assert problems() == []
    with isolate_apps("evidence") as registry:

        class Undeclared(Record):
            words = models.TextField()

            class Meta:
                app_label = "evidence"

        monkeypatch.setattr("testgraph.kernel.checks.apps", registry)
        assert problems() == ["This record has no declaration."]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"blanks": {"text": "", "source_model": ""}}, "The text column data is in neither `blanks` nor `kept`"),
        ({"sealed": ("experience_id",)}, "The column confidence is not declared"),
        ({"kept": ("txet",)}, "names txet, which is not one of its columns"),
        ({"parent": "text"}, "is not the column of a foreign key"),
        ({"id_prefix": "exp"}, "Two records have the id_prefix exp"),
        ({"stage": 1}, "before the experience that it refers to"),
        ({"reader": "evidence.nowhere"}, "cannot be imported"),
    ],
)
def test_the_check_names_what_a_declaration_lacks(monkeypatch, change, problem):
    monkeypatch.setattr(Assessment, "declaration", replace(Assessment.declaration, **change))
    assert problem in " ".join(problems())
