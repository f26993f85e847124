from datetime import timedelta

from django.utils import timezone


def day(offset):
    return (timezone.now() + timedelta(days=offset)).date().isoformat()


def recalled(ai, query="", **more):
    return ai.recall(query=query, **more)["text"]


def lines_with(text, *parts):
    return [line for line in text.splitlines() if all(part in line for part in parts)]


def section(text, heading):
    return text.partition(f"\n# {heading}")[2].partition("\n#")[0].partition("\nLeft out")[0]
