from accounts.counting import account_counts, by_uncounted_author, counted_sql
from accounts.principals import for_import
from evidence.models import Subject
from evidence.subjects import Mention, find_or_create_subjects
from testgraph.kernel import sql
from testgraph.kernel.executor import batch
from testgraph.kernel.principal import COMMONS, COMMONS_ID
from tests.cast import GPT, Person


def test_python_the_orm_and_sql_agree_on_who_counts(owner):
    for person in (owner, Person("newcomer", trusted=False)):
        person.ai(GPT).save(f"{person.name} in private")
        person.public_ai(GPT).save(f"{person.name} in public")
    with batch("import_reviews", for_import("the operator", COMMONS, None), COMMONS_ID, "import") as write:
        find_or_create_subjects(write, [Mention("without an account")])

    subjects = Subject.objects.all()
    in_python = {one.name for one in subjects if account_counts(one.space_id, one.author.account)}
    in_orm = set(subjects.exclude(by_uncounted_author()).values_list("name", flat=True))
    in_sql = {name for (name,) in sql.select(f"SELECT s.name FROM evidence_subject s WHERE {counted_sql('s')}")}
    expected = {"olive in private", "olive in public", "newcomer in private", "without an account"}
    assert in_python == in_orm == in_sql == expected
