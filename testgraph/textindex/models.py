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


class SpaceIndex(models.Model):
    """One space's part of one index. Statistics are per space, so hidden rows cannot move a ranking."""

    id = KeyField(primary_key=True, max_length=40)
    next_number = models.IntegerField(default=0)
    packed_below = models.IntegerField(default=0, help_text="Rows from this number on are not in the postings yet")
    pending_length = models.IntegerField(default=0)
    rows = models.IntegerField(default=0)
    total_length = models.BigIntegerField(default=0)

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
