"""A kind of record that the product has never heard of. This model is all that the app holds."""

from django.db import models

from evidence.models import Experience
from testgraph.kernel.models import Record
from testgraph.kernel.records import Declaration, Derived


def count_words(pins):
    for pin in pins:
        pin.words = len(pin.caption.split())


class Pin(Record):
    declaration = Declaration(
        id_prefix="pin",
        export_name="pin",
        sealed=("experience_id", "caption"),
        derived=(Derived(("words",), count_words),),
        parent="experience_id",
        blanks={"caption": "", "words": 0},
    )

    experience = models.ForeignKey(Experience, models.PROTECT, related_name="+")
    caption = models.TextField()
    words = models.IntegerField(default=0)

    def __str__(self):
        return "A pin"
