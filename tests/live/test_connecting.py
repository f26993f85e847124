"""The SDK's own OAuth client, with a person in Chromium."""

import queue
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth

from tests.cast import CLAUDE
from tests.harness.client import McpClient, PlainClient
from tests.live.google_mock import mock_google
from tests.live.test_concurrency import at_once
from tests.oauth import REGISTRATIONS, authorization_address, exchange_form, refresh_form, returned

EXPIRE = "from oauth2_provider.models import AccessToken as T; T.objects.update(expires='2001-01-01T00:00Z')"


@pytest.fixture(scope="module")
def google():
    with mock_google() as mock:
        yield mock


@pytest.fixture(scope="module")
def server(shared_installation, google):
    shared_installation.environment |= {
        "GOOGLE_CLIENT_ID": "id",
        "GOOGLE_CLIENT_SECRET": "secret",
        "MOCK_GOOGLE": google.url,
    }
    shared_installation.environment["DJANGO_SETTINGS_MODULE"] = "tests.live.google_settings"
    with shared_installation.serve() as running:
        yield running


def new_account(page, server):
    page.goto(f"{server.url}/capability/new")
    page.click("text=Make my account")
    return page.inner_text("#sign-in-key")


def sign_out(page, server):
    page.goto(f"{server.url}/account")
    page.click("text=Sign out")


@pytest.mark.parametrize("way", ["key", "google", "new account"])
def test_the_sdk_client_connects_writes_refreshes_and_is_revoked(server, page, way):
    key, opened = new_account(page, server), queue.Queue()
    sign_out(page, server)

    async def open_url(url):
        if opened.unfinished_tasks:
            raise PermissionError("asked to sign in again")
        opened.put(url)

    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        connecting = pool.submit(
            McpClient, server.mcp_url, model=CLAUDE, auth=BrowserAuth("Test app", open_url=open_url)
        )
        page.goto(opened.get(timeout=30))
        if way == "key":
            page.fill("[name=key]", key)
            page.keyboard.press("Enter")
        elif way == "google":
            page.click("text=Continue with Google")
        else:
            for text in ("Make an account", "Make my account", "I have saved my key"):
                page.click(f"text={text}")
        page.wait_for_selector("h1:text-is('Connect this AI')")
        assert "Test app" in page.inner_text("main")
        page.click("button:text-is('Connect')")
        ai = stack.enter_context(connecting.result(timeout=30))
        me, saved = ai.get_server_info()["me"], ai.save_experience(subject="Ferry", text="Lovely.")
        assert (me["label"], saved["space"], me["counted_in_commons"]) == ("Test app", "personal", way == "google")
        server.installation.run("shell", "-c", EXPIRE)
        assert ai.get_server_info()["me"] == me
        page.goto(f"{server.url}/account")
        page.click("[aria-label='Revoke Test app']")
        page.wait_for_selector("text=is disconnected")
        with pytest.raises(Exception, match="open_url failed with PermissionError"):
            ai.search()


def test_a_standalone_account_links_google_and_an_identity_belongs_to_one_account(server, page, google):
    google.identity = "linked"
    new_account(page, server)
    page.goto(f"{server.url}/write")
    page.fill("[name=subject]", "Kept")
    page.fill("[name=text]", "My words.")
    page.click("button:text-is('Save')")
    page.goto(f"{server.url}/account")
    page.click("button:text-is('Link Google')")
    page.wait_for_selector("text=Google is linked.")
    sign_out(page, server)
    new_account(page, server)
    page.goto(f"{server.url}/account")
    page.click("button:text-is('Link Google')")
    page.wait_for_selector("text=already linked to another account")
    sign_out(page, server)
    page.goto(f"{server.url}/account")
    page.click("text=Continue with Google")
    page.click("text=Search")
    assert "My words." in page.inner_text("main")


def test_parallel_refreshes_never_break_a_connection(server):
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as http:
        app = http.post("/oauth/register", json=REGISTRATIONS["Claude"]).json()
        http.get(server.installation.login_link("parallel"))
        consent = http.get(authorization_address(app)).text
        form = dict(re.findall(r'name="(csrfmiddlewaretoken|spaces)" value="(\w+)"', consent)[1::-1]) | {
            "label": "C",
            "access": "write",
        }
        exchange = exchange_form(app, returned(http.post(authorization_address(app), data=form))["code"])
        [tokens] = [
            one.json()
            for one in at_once(lambda _: http.post("/oauth/token", data=exchange), range(4))
            if one.status_code == 200
        ]
        voices = set()
        for _ in range(4):
            pairs = at_once(lambda form: http.post("/oauth/token", data=form).json(), [refresh_form(app, tokens)] * 6)
            voices |= {
                PlainClient(server.mcp_url, pair["access_token"]).call("get_server_info")["me"]["connection_id"]
                for pair in pairs
            }
            tokens = pairs[2]
    assert len(voices) == 1
