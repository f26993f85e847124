"""A real browser."""

import uuid
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from tests.cast import CLAUDE, GEMINI, GPT
from tests.conftest import program
from tests.harness.website import Website


@pytest.fixture
def chromium():
    with sync_playwright() as playwright:
        # Any name but loopback fails to resolve, so a page that needs another host shows up as an error.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        browser = playwright.chromium.launch(
            executable_path=program("chromium", "chromium-browser", "google-chrome"), args=[rules]
        )
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """Fails the test on any script error, policy violation, dialog or request that did not load."""
    page, troubles = chromium.new_page(), []
    page.set_default_timeout(20_000)

    def note(message):
        # The SDK's own callback page asks for an icon after its listener has closed.
        if message.type == "error" and "status of 4" not in message.text and "favicon" not in message.location["url"]:
            troubles.append(message.text)

    page.on("console", note)
    page.on("pageerror", troubles.append)
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    yield page
    assert troubles == []


@pytest.fixture
def ada(server, connect):
    """A new person, with three AIs on the official MCP client, and the website."""
    user = f"ada{uuid.uuid4().hex[:8]}"
    gpt, claude, gemini = (connect(user, model) for model in (GPT, CLAUDE, GEMINI))
    web = Website(server.url, server.installation.login_link(user))
    yield SimpleNamespace(user=user, gpt=gpt, claude=claude, gemini=gemini, web=web)
    web.http.close()
