"""Which types a query's words name.

A row holds the ids of its subject's types as terms, and not their names. So a new alias, a renaming or a move in the
tree changes no row, and a row that has the word itself says nothing of its type.
"""

from collections import defaultdict

from taxonomy.models import TypeName
from taxonomy.queries import types_from
from testgraph.kernel.context import Read
from testgraph.textindex.names import names_with_words

MOST_NAMES = 50
MOST_TYPES = 500


def types_named_by(read: Read, terms: dict[str, bool]) -> dict[str, set[str]]:
    """For each term, the types that have it in a name. A name that is in the query whole brings the types below it."""
    space_ids = read.principal.visible
    whole: dict[str, set[str]] = defaultdict(set)
    partly: dict[str, set[str]] = defaultdict(set)
    words = [term for term, can_match in terms.items() if can_match]
    for type_id, name_words in names_with_words(TypeName, space_ids, words, MOST_NAMES):
        named = whole if name_words <= terms.keys() else partly
        for word in name_words.intersection(words):
            named[word].add(type_id)
    type_ids: dict[str, set[str]] = defaultdict(set)
    for word, ids in whole.items():
        type_ids[word].update(types_from(ids, space_ids, MOST_TYPES, below=True))
    for word, ids in partly.items():
        type_ids[word].update(types_from(ids, space_ids, MOST_TYPES, below=False))
    return dict(type_ids)
