from django.http import HttpRequest, HttpResponse

from accounts.pages import commons_page, page, principal_of
from evidence.forms import SearchForm
from testgraph.kernel.errors import Refusal


@commons_page
def search(request: HttpRequest) -> HttpResponse:
    form = SearchForm(principal_of(request), request.GET)
    try:
        found = form.submit(request, limit=20)
    except Refusal as refusal:  # shown beside the form, which keeps what was typed
        return page(request, "evidence/search.html", form=form, refusal=refusal)
    return page(request, "evidence/search.html", form=form, found=found)
