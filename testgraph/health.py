from django.http import HttpRequest, JsonResponse

from testgraph.kernel.errors import Refusal
from testgraph.kernel.models import Deployment
from testgraph.kernel.storage import with_retries


def live(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "live"})


def ready(request: HttpRequest) -> JsonResponse:
    try:
        with_retries(Deployment.objects.get)
    except Refusal:
        return JsonResponse({"status": "the database is unavailable"}, status=503)
    return JsonResponse({"status": "ready"})
