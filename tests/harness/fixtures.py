"""Real servers in their own processes, on the same kind of database as the other tests."""

import os
import shutil
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest

from tests.harness.client import McpClient
from tests.harness.server import Installation, scratch_database


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Makes new installations from one migrated copy, since migrating takes seconds. Each must verify in the end."""
    with ExitStack() as stack:

        @cache
        def template(server_url):
            made = Installation(
                tmp_path_factory.mktemp("template") / "home", stack.enter_context(scratch_database(server_url))
            )
            made.run("prune")
            return made

        @contextmanager
        def install(*, sqlite=False):
            server_url = "" if sqlite else os.environ.get("DATABASE_URL", "")
            original = template(server_url)
            with scratch_database(server_url, original.environment["DATABASE_URL"]) as url:
                made = Installation(shutil.copytree(original.home, tmp_path_factory.mktemp("live") / "home"), url)
                yield made
                assert made.quickly("verify").startswith("OK")

        yield install


@pytest.fixture
def installation(install):
    with install() as made:
        yield made


@pytest.fixture
def sqlite_installation(install):
    with install(sqlite=True) as made:
        yield made


@pytest.fixture(scope="module")
def shared_installation(install):
    with install() as made:
        yield made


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
