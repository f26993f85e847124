"""An OAuth client written out by hand, for a Django test client or a real HTTP one."""

import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

VERIFIER = "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
PUBLIC = {"token_endpoint_auth_method": "none", "grant_types": ["authorization_code", "refresh_token"]}
# Shaped after each maker's documentation. None was sent by the real client.
REGISTRATIONS = {
    "Claude": PUBLIC
    | {
        "redirect_uris": ["https://claude.ai/api/mcp/auth_callback"],
        "token_endpoint_auth_method": "client_secret_post",
        "scope": "claudeai",
    },
    "ChatGPT": PUBLIC
    | {"redirect_uris": ["https://chatgpt.com/connector_platform_oauth_redirect"], "response_types": ["code"]},
    "Claude Code": PUBLIC | {"redirect_uris": ["http://localhost:54545/callback"]},
    "Cursor": PUBLIC
    | {
        "redirect_uris": [
            "cursor://anysphere.cursor-mcp/oauth/callback",
            "https://www.cursor.com/agents/mcp/oauth/callback",
            "http://localhost:8787/callback",
        ]
    },
    "VS Code": PUBLIC
    | {
        "redirect_uris": ["https://vscode.dev/redirect", "http://127.0.0.1:33418"],
        "grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
    },
}


def authorization_address(app, **changes):
    query = {
        "response_type": "code",
        "client_id": app["client_id"],
        "redirect_uri": app["redirect_uris"][0],
        "state": "s",
    }
    query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"} | changes
    return "/oauth/authorize?" + urlencode({name: value for name, value in query.items() if value is not None})


def returned(response):
    return dict(parse_qsl(urlsplit(response.headers["Location"]).query))


def credentials(app):
    return {name: app[name] for name in ("client_id", "client_secret") if name in app}


def exchange_form(app, code):
    return {
        "grant_type": "authorization_code",
        "code": code,
        "code_verifier": VERIFIER,
        "redirect_uri": app["redirect_uris"][0],
    } | credentials(app)


def refresh_form(app, tokens):
    return {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]} | credentials(app)
