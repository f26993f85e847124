"""Real servers in their own processes, on the same kind of database as the other tests."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from harness.client import McpClient
from harness.server import Installation, scratch_database
from tests.conftest import program


def installed(tmp_path_factory):
    with scratch_database(os.environ.get("DATABASE_URL", "")) as url:
        installation = Installation(tmp_path_factory.mktemp("live") / "home", url)
        yield installation
        if installation.home.exists():
            assert installation.run("verify").stdout.startswith("OK")


@pytest.fixture
def installation(tmp_path_factory):
    yield from installed(tmp_path_factory)


@pytest.fixture(scope="module")
def shared_installation(tmp_path_factory):
    yield from installed(tmp_path_factory)


@pytest.fixture(scope="module")
def server(shared_installation):
    with shared_installation.serve() as running:
        yield running


@pytest.fixture
def connect(server):
    """Makes a key with the real command, and connects the official client with it."""
    with ExitStack() as stack:

        def connect(user, model, *options):
            key = server.installation.key(user, model.split("/")[-1], *options)
            return stack.enter_context(McpClient(server.mcp_url, key, model))

        yield connect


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
    page.on(
        "console",
        lambda message: message.type == "error" and "status of 4" not in message.text and troubles.append(message.text),
    )
    page.on("pageerror", troubles.append)
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    yield page
    assert troubles == []
