from django.http import HttpRequest, HttpResponse

from accounts.models import Connection
from accounts.pages import page

# The demo's connections end in this, which is how the home page knows to say that the story is invented.
DEMO_LABEL = "(demo)"


def home(request: HttpRequest) -> HttpResponse:
    is_demo = Connection.objects.filter(label__endswith=DEMO_LABEL).exists()
    return page(request, "accounts/home.html", is_demo=is_demo)
