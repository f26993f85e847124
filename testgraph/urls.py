from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from testgraph import health

urlpatterns = [
    path("health/live", health.live, name="health_live"),
    path("health/ready", health.ready, name="health_ready"),
    path("api/v2/", include("testgraph.api")),
    path("openapi.json", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api_docs"),
    path("", include("accounts.urls")),
    path("", include("taxonomy.urls")),
    path("", include("evidence.urls")),
    path("", include("moderation.urls")),
    path("", include("portability.urls")),
    path("admin/", admin.site.urls),
]
