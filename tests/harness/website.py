"""A signed-in person on a running server, without a browser."""

import re

import httpx2


class Website:
    def __init__(self, url, login_link):
        self.http = httpx2.Client(base_url=url, follow_redirects=True, trust_env=False)
        self.http.get(login_link)

    def page(self, path):
        return self.http.get(path).raise_for_status().text

    def post(self, page, action=None, **fields):
        """Opens the page first, for the token and the version that its form holds."""
        html = self.page(page)
        for name in ("csrfmiddlewaretoken", "version"):
            if found := re.search(rf'name="{name}" value="([^"]*)"', html):
                fields.setdefault(name, found[1])
        return self.http.post(action or page, data=fields).raise_for_status().text

    def act(self, action, id, **fields):
        return self.post("/account", f"/actions/{action}", id=id, **fields)

    def verify(self, claim_id):
        self.post(f"/claims/{claim_id}", right="true", reason="I know.")
