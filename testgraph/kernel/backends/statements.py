"""Telling a statement that only reads from one that may write."""

import re
from functools import lru_cache

_READ = re.compile(r"[\s(]*(SELECT|EXPLAIN|SET|SAVEPOINT|RELEASE|ROLLBACK|BEGIN(\s+DEFERRED)?\s*$)", re.IGNORECASE)
_WITH = re.compile(r"\s*WITH\b", re.IGNORECASE)
_CHANGE = re.compile(r"\b(INSERT|UPDATE|DELETE|REPLACE|MERGE)\b", re.IGNORECASE)


@lru_cache(maxsize=500)
def may_write(statement: str) -> bool:
    """Whatever is not known to be a read counts as a write."""
    if _WITH.match(statement):
        return bool(_CHANGE.search(statement))
    return not _READ.match(statement)
