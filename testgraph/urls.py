from allauth.socialaccount.providers.google import views as google_views
from django.conf import settings
from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from accounts.views import account, signing_in, teams
from evidence.views import browsing, records, shares, uploads
from moderation import google
from moderation.admin_site import site
from moderation.views import actions, cases
from portability import views
from testgraph import health

urlpatterns = [
    path("health/live", health.live),
    path("health/ready", health.ready),
    path("api/v2/", include("testgraph.api")),
    path("openapi.json", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="schema")),
    path("", include("accounts.oauth.urls")),
    path("capability/new", signing_in.new_account),
    path("account", account.account, name="account_login"),
    path("account/sign-in", signing_in.sign_in),
    path("account/sign-out", signing_in.sign_out),
    path("account/enter/<secret>", signing_in.enter),
    path("account/name", account.rename),
    path("account/keys", account.add_sign_in_key),
    path("account/keys/<int:key_id>/revoke", account.revoke_key, name="revoke_key"),
    path("account/unlink-google", google.unlink),
    path("account/connections", account.add_connection),
    path("account/connections/<id>", account.connection, name="connection"),
    path("account/connections/<id>/key", account.rotate_key, name="rotate_key"),
    path("account/connections/<id>/revoke", account.revoke, name="revoke_connection"),
    path("account/connections/<id>/consents/<int:consent_id>/revoke", account.revoke_consent, name="revoke_consent"),
    path("account/teams", teams.create),
    path("account/teams/<id>", teams.team, name="team"),
    path("account/teams/<id>/invite", teams.invite, name="invite"),
    path("account/teams/<id>/members/<account_id>", teams.change_member, name="member"),
    path("account/teams/<id>/copy", teams.copy, name="copy_to_team"),
    path("account/join", teams.join, name="join"),
    path("account/join/<secret>", teams.open_invitation),
    path("account/import", uploads.upload),
    path("account/export/<space_id>/<form>", views.download, name="export"),
    path("account/erase", views.erase),
    path("development/reset", views.reset),
    path("shares/<id>", shares.share, name="share"),
    path("", browsing.home),
    path("search", browsing.search_page),
    path("types", browsing.types),
    path("write", actions.write),
    path("review", cases.queue),
    path("actions/<name>", actions.act),
    *records.urlpatterns,
    *cases.urlpatterns,
    path("admin/", site.urls),
]
if settings.HAS_GOOGLE:
    urlpatterns += [
        path("account/google/login", google_views.oauth2_login, name="google_login"),
        path("account/google/callback", google_views.oauth2_callback, name="google_callback"),
    ]
