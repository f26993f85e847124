import secrets
from typing import ClassVar

from django.db import models

from testgraph.kernel.ids import KeyField


class Indexed(models.Model):
    """A row that can be found by its terms. `number` is its place in its space's index."""

    index_name: ClassVar[str]
    space_id: str

    number = models.IntegerField(default=0)
    terms = models.TextField(blank=True)

    class Meta:
        abstract = True


def new_stamp() -> str:
    return secrets.token_hex(8)


class SpaceIndex(models.Model):
    """One space's part of one index. Statistics are per space, so hidden rows cannot move a ranking."""

    id = KeyField(primary_key=True, max_length=40)
    next_number = models.IntegerField(default=0)
    packed_below = models.IntegerField(default=0, help_text="Rows from this number on are not in the postings yet")
    pending_length = models.IntegerField(default=0)
    rows = models.IntegerField(default=0)
    total_length = models.BigIntegerField(default=0)
    stamp = KeyField(default=new_stamp, help_text="Another one whenever its postings change")

    def __str__(self) -> str:
        return self.id


class Postings(models.Model):
    """The rows of one block that hold one term, packed for numpy."""

    pk = models.CompositePrimaryKey("index_id", "term", "block")
    index_id = KeyField(max_length=40)
    term = KeyField(max_length=64)
    block = models.IntegerField()
    packed = models.BinaryField()

    def __str__(self) -> str:
        return self.term


class IndexVersion(models.Model):
    """What made the stored terms, or the stored vectors. When that changes, they are made again."""

    ANALYSER, MODEL = "analyser", "model"

    name = KeyField(primary_key=True)
    value = KeyField()

    def __str__(self) -> str:
        return self.name


class Vector(models.Model):
    """The meaning of one passage of the row with this number. It is as private as the passage, and goes with it."""

    class Kind(models.IntegerChoices):
        TEXT = 0
        STATEMENT = 1  # counts for its row only when it fits a query well, and is then shown
        LABEL = 2  # the same, but for all the rows of its group

    pk = models.CompositePrimaryKey("space_id", "number", "part")
    space_id = KeyField()
    number = models.IntegerField()
    part = KeyField(help_text="Where the passage starts in its text, or the id of what it states")
    kind = models.SmallIntegerField(choices=Kind)
    group_number = models.BigIntegerField(help_text="The same for rows about the same thing")
    digest = KeyField(help_text="Of the passage")
    packed = models.BinaryField(help_text="One signed byte for each dimension")

    def __str__(self) -> str:
        return f"{self.number}:{self.part}"


class VectorBlock(models.Model):
    """Says when the vectors of a range of rows have changed."""

    pk = models.CompositePrimaryKey("space_id", "block")
    space_id = KeyField()
    block = models.IntegerField()
    stamp = KeyField()

    def __str__(self) -> str:
        return self.stamp
