"""What a space holds, without its ids, so that a restored copy can be compared with the original."""

from deliberation.models import Claim, Deliberation, Stance
from evidence.models import Experience, Subject
from testgraph.kernel.models import Space


def beliefs(space):
    columns = {
        Claim: ("kind", "content", "status", "reason", "figures", "holds", "author__label", "created_at"),
        Stance: ("position", "blind", "live", "source_model", "reason"),
        Experience: ("current__text", "current__number", "deleted"),
        Subject: ("name", "context"),
        Deliberation: ("ending", "opened_at"),
    }
    return {
        model.__name__: list(model.objects.filter(space=space).order_by(*_age(model)).values_list(*names))
        for model, names in columns.items()
    }


def space_of(name):
    return Space.objects.get(kind="personal", memberships__account__username=name)


def _age(model):
    return ("opened_at", "id") if model is Deliberation else ("created_at", "id")
