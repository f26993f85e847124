"""Whether search by meaning is working, for `get_server_info` and the website."""

from pydantic import Field

from evidence.search.queries import waiting_count
from testgraph.kernel.principal import Principal
from testgraph.kernel.schema import Output
from testgraph.textindex.meaning.client import State, current_state


class SearchByMeaning(Output):
    state: State
    pending: int = Field(description="Texts in your spaces that only their words find so far")


def search_by_meaning(principal: Principal) -> SearchByMeaning:
    # The state comes first: a new model queues every row before it is ready.
    state = current_state()
    return SearchByMeaning(state=state, pending=0 if state == State.OFF else waiting_count(principal.visible))
