"""A stand-in for Google's two OAuth endpoints."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.send_response(302)
        self.send_header(
            "Location", f"{query['redirect_uri']}?{urlencode({'code': self.server.identity, 'state': query['state']})}"
        )
        self.end_headers()

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        claims = {
            "iss": "https://accounts.google.com",
            "aud": form["client_id"],
            "sub": form["code"],
            "exp": time.time() + 60,
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(
            json.dumps({"access_token": "google-secret", "id_token": jwt.encode(claims, "k" * 32)}).encode()
        )

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_google():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.identity, server.url = "1", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
