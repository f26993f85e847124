from tests.search.conftest import meaning

__all__ = ["meaning"]
