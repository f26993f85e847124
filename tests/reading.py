"""Reading a subject as a client would."""


def values(ai, subject, field, **when):
    """Each value that fetch lists for the field, with its status or, if it is retired, the reason."""
    subject_id = subject if subject.startswith("sub_") else ai.resolve_subject(name=subject)["match"]["id"]
    facts = ai.fetch(id=subject_id, **when)["metadata"]["facts"]
    answers = (answer for fact in facts if fact["field"] == field for answer in fact.get("answers", [fact]))
    return [(answer["value"], answer.get("retired_as", answer["status"])) for answer in answers]


def holding(ai, subject, field, **when):
    standing = ("proposed", "agreed", "confirmed", "verified", "disputed")
    return [value for value, status in values(ai, subject, field, **when) if status in standing]


def tell(ai, subject, text=None, **more):
    return ai.save_experience(subject=subject, text=text or f"They said: {more}", **more)
