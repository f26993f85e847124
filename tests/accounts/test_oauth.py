from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.conf import settings
from django.test import Client
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken

from accounts.principals import for_bearer
from testgraph.housekeeping import prune
from testgraph.kernel.models import Call, Sighting
from tests.cast import refused, tables_holding
from tests.oauth import PUBLIC, REGISTRATIONS, authorization_address, credentials, exchange_form, refresh_form, returned


def register(metadata):
    return Client().post("/oauth/register", metadata, content_type="application/json")


def post_form(address, form):
    return Client().post(address, urlencode(form), content_type="application/x-www-form-urlencoded")


def token(form):
    return post_form("/oauth/token", form)


def consent(owner, app, form=None, **query):
    form = form or {"label": "My AI", "access": "write", "spaces": [owner.space.id]}
    return returned(owner.web.post(authorization_address(app, **query), form))


def connect(owner, app, form=None, **query):
    return token(exchange_form(app, consent(owner, app, form, **query)["code"])).json()


@pytest.fixture
def app(store):
    return register(REGISTRATIONS["ChatGPT"] | {"client_name": "ChatGPT"}).json()


def test_discovery_offers_only_the_safe_flow(client):
    server = client.get("/.well-known/oauth-authorization-server").json()
    assert (server["issuer"], server["code_challenge_methods_supported"]) == (settings.BASE_URL, ["S256"])
    assert (server["grant_types_supported"], server["registration_endpoint"]) == (
        ["authorization_code", "refresh_token"],
        f"{settings.BASE_URL}/oauth/register",
    )
    assert not server.get("client_id_metadata_document_supported")
    for suffix in ("", "/mcp-v2"):
        resource = client.get(f"/.well-known/oauth-protected-resource{suffix}").json()
        assert (resource["resource"], resource["authorization_servers"]) == (settings.MCP_URL, [settings.BASE_URL])


@pytest.mark.parametrize("name", REGISTRATIONS)
def test_each_clients_registration_connects_and_refreshes_as_one_connection(owner, name):
    app = register(REGISTRATIONS[name] | {"client_name": name}).json()
    first = connect(owner, app, resource=settings.MCP_URL + "/", scope="read write offline_access openid")
    second = token(refresh_form(app, first)).json()
    assert second["refresh_token"] != first["refresh_token"]
    assert for_bearer(second["access_token"]) == for_bearer(first["access_token"])
    assert for_bearer(second["access_token"]).can_write
    for secret in (first["access_token"], second["refresh_token"], app.get("client_secret", "no secret")):
        assert tables_holding(secret) == []


def test_a_loopback_client_may_come_back_on_another_port(owner):
    app = register(REGISTRATIONS["Claude Code"]).json() | {"redirect_uris": ["http://localhost:61234/callback"]}
    assert "access_token" in connect(owner, app)


@pytest.mark.parametrize(
    "metadata",
    [
        {"grant_types": ["client_credentials"]},
        {"redirect_uris": ["http://elsewhere.test/cb"]},
        {"redirect_uris": ["javascript://x/%0aalert(1)"]},
        {"redirect_uris": ["https://a.test/cb http://b.test/cb"]},
        {"redirect_uris": []},
        {"client_name": "a\0b"},
        {"client_name": 7},
    ],
)
def test_unsafe_registrations_are_refused(store, metadata):
    assert register(PUBLIC | {"redirect_uris": ["https://app.test/cb"]} | metadata).status_code == 400
    assert not Application.objects.exists()


def test_a_null_name_and_an_extra_grant_are_accepted_and_the_grant_is_not_given(store):
    app = register(
        {
            "redirect_uris": ["https://app.test/cb"],
            "client_name": None,
            "grant_types": ["authorization_code", "client_credentials"],
        }
    ).json()
    for grant in ("client_credentials", "password"):
        assert token({"grant_type": grant, **credentials(app)}).json()["error"] == "unsupported_grant_type"
    assert Application.objects.get().client_secret.startswith("random_secret$1$")


def test_the_consent_page_names_the_app_its_host_and_only_the_personal_space(owner, team, app):
    response = owner.web.get(authorization_address(app))
    assert all(words in response.content.decode() for words in ("Connect this AI", "ChatGPT", "chatgpt.com", "crew"))
    assert response.context["form"].initial["spaces"] == [owner.space.id]
    assert (response["Cross-Origin-Opener-Policy"], "form-action" in response["Content-Security-Policy"]) == (
        "unsafe-none",
        False,
    )
    assert owner.web.get("/search")["Cross-Origin-Opener-Policy"] == "same-origin"


def test_consent_is_never_skipped(owner, app):
    connect(owner, app)
    assert owner.web.get(authorization_address(app, approval_prompt="auto", prompt="none")).status_code in (200, 302)
    assert owner.web.get(authorization_address(app, approval_prompt="auto")).status_code == 200
    assert AccessToken.objects.count() == 1


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"resource": "https://elsewhere.test/mcp"}, "invalid_target"),
        ({"response_type": "token"}, "unauthorized_client"),
    ],
)
def test_bad_requests_go_back_with_an_error_and_the_issuer(owner, app, query, error):
    answer = returned(owner.web.get(authorization_address(app, **query)))
    assert (answer["error"], answer["iss"], answer["state"]) == (error, settings.BASE_URL, "s")


def test_denying_and_a_foreign_redirect_give_no_code(owner, app):
    assert consent(owner, app, {"deny": ""})["error"] == "access_denied"
    assert owner.web.get(authorization_address(app, redirect_uri="https://elsewhere.test/cb")).status_code == 400


def test_a_code_needs_its_verifier_and_our_resource_and_works_once(owner, app):
    form = exchange_form(app, consent(owner, app)["code"])
    assert token(form | {"code_verifier": "w" * 50}).status_code == 400
    assert token(form | {"resource": "https://elsewhere.test"}).json()["error"] == "invalid_target"
    assert [token(form).status_code for _ in range(2)] == [200, 400]
    assert AccessToken.objects.get().resource == [settings.MCP_URL]


def test_rest_takes_keys_and_not_oauth_tokens(owner, app):
    assert (
        Client(headers={"Authorization": f"Bearer {connect(owner, app)['access_token']}"})
        .get("/api/v2/search")
        .status_code
        == 401
    )


def test_a_repeated_refresh_is_fine_for_two_minutes_and_then_means_theft(owner, app):
    first = connect(owner, app)
    siblings = [token(refresh_form(app, first)).json() for _ in range(2)]
    assert len({for_bearer(one["access_token"]).connection_id for one in siblings}) == 1
    RefreshToken.objects.exclude(revoked=None).update(revoked=timezone.now() - timedelta(seconds=121))
    assert [token(refresh_form(app, one)).status_code for one in (first, *siblings)] == [400, 400, 400]
    with refused("UNAUTHENTICATED"):
        for_bearer(siblings[0]["access_token"])


def test_a_read_only_choice_survives_a_refresh_that_asks_for_more(owner, app):
    tokens = connect(owner, app, {"label": "R", "access": "read", "spaces": [owner.space.id]})
    assert not for_bearer(token(refresh_form(app, tokens) | {"scope": "read write"}).json()["access_token"]).can_write


def test_a_returning_app_continues_only_ones_own_connection(owner, stranger, app, gpt):
    assert (
        for_bearer(connect(owner, app, {"continue": gpt.connection.id})["access_token"]).connection_id
        == gpt.connection.id
    )
    assert stranger.web.post(authorization_address(app), {"continue": gpt.connection.id}).status_code == 200


def test_a_new_app_may_relay_the_persons_words_and_a_returning_one_keeps_its_setting(owner, app, gpt):
    assert for_bearer(connect(owner, app)["access_token"]).may_relay
    gpt.connection.may_relay = False
    gpt.connection.save()
    assert not for_bearer(connect(owner, app, {"continue": gpt.connection.id})["access_token"]).may_relay


@pytest.mark.parametrize("way", ["app", "person", "suspension", "expiry"])
def test_access_ends(owner, moderator, app, way):
    tokens = connect(owner, app)
    connection_id = for_bearer(tokens["access_token"]).connection_id
    if way == "app":
        post_form("/oauth/revoke", {"token": tokens["refresh_token"], **credentials(app)})
    elif way == "person":
        owner.web.post(f"/account/connections/{connection_id}/revoke")
    elif way == "suspension":
        moderator.act("standing", owner.account.id, action="suspend")
    else:
        AccessToken.objects.update(expires=timezone.now())
        RefreshToken.objects.update(created=timezone.now() - timedelta(days=91))
    with refused("UNAUTHENTICATED"):
        for_bearer(tokens["access_token"])
    assert token(refresh_form(app, tokens)).status_code == 400


def test_pruning_bounds_the_tables_and_forgets_nothing_that_was_seen(owner, app, gpt, claude):
    tokens, long_ago = connect(owner, app), timezone.now() - timedelta(days=40)
    register(REGISTRATIONS["Cursor"])
    claude.fetch(id=gpt.save("Tram", subject_type="tram")["subject_id"])
    Call.objects.update(at=long_ago)
    claude.search(query="nothing")
    Application.objects.update(created=long_ago)
    AccessToken.objects.update(expires=long_ago)
    seen, pruned = Sighting.objects.count(), prune()
    assert (pruned["calls"], pruned["registrations"], Sighting.objects.count()) == (1, 1, seen)
    assert claude.classify("Tram", "tram")["status"] == "agreed"
    assert token(refresh_form(app, tokens)).status_code == 200
    assert prune()["access tokens"] == 1
