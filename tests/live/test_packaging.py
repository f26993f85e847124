import subprocess
import sys
import sysconfig

import httpx2
import pytest

from tests.cast import GPT
from tests.harness.client import McpClient
from tests.harness.server import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_serves_the_main_job_outside_the_checkout(installation, tmp_path, source):
    """The new environment borrows this one's pinned dependencies; `pip check` shows that they suffice."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [site] = (tmp_path / "env").glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [tmp_path / "env" / "bin" / "python", "-m", "pip", "--quiet"]
    package = f"git+file://{ROOT}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True, cwd=tmp_path)
        [package] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", package], check=True, cwd=tmp_path)
    subprocess.run([*pip, "check"], check=True, cwd=tmp_path)
    installation.program = [str(tmp_path / "env" / "bin" / "testgraph")]
    key = installation.run("create_key", "--user", "ada", "--label", "A").stdout.strip()
    with installation.serve(cwd=tmp_path) as server, McpClient(server.mcp_url, key, GPT) as ai:
        assert "testgraph create_key" in server.log
        saved = ai.save_experience(subject="Ferry", text="Lovely.", subject_type="transportation > ferry")
        with httpx2.Client(base_url=server.url, follow_redirects=True, trust_env=False) as browser:
            browser.get(installation.login_link("ada"))
            assert "Lovely." in browser.get(saved["url"]).text
            assert {
                browser.get(f"/static/{name}").status_code for name in ("testgraph/site.css", "vendor/cytoscape.min.js")
            } == {200}
