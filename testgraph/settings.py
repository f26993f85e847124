"""Everything that differs between installations comes from the environment; docs/settings.md lists it."""

import gc
import os
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from testgraph import VERSION
from testgraph.capacity import FEWEST_CONNECTIONS, MOST_THREADS, Capacity
from testgraph.environment import CHECKOUT, LOOPBACK_NAMES, PACKAGE, prepare_home, stored_secret

gc.set_threshold(50_000)  # by default, collecting takes a fifth of a start or an import

HOME = prepare_home()
env = environ.Env()


def _whole_number(name: str, *, least: int) -> int | None:
    if not (text := os.environ.get(name, "").strip()):  # `env` would follow PORT=$PORT for ever
        return None
    if not text.isdecimal() or int(text) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more.")
    return int(text)


PORT = _whole_number("PORT", least=0)
WEB_CONCURRENCY = _whole_number("WEB_CONCURRENCY", least=1)
DATABASE_CONNECTIONS = _whole_number("DATABASE_CONNECTIONS", least=FEWEST_CONNECTIONS) or 20
STALLED_AFTER_SECONDS = _whole_number("STALLED_AFTER_SECONDS", least=1) or 20

# Without a public address, commands print links to wherever `serve` last listened.
_last_served = HOME / "address"
_local = (_last_served.exists() and _last_served.read_text()) or "http://127.0.0.1:8000"
BASE_URL = (env.str("PUBLIC_BASE_URL", "") or env.str("TESTGRAPH_LISTENING_ON", "") or _local).rstrip("/")
_base = urlsplit(BASE_URL)
if _base.scheme not in ("http", "https") or not _base.hostname or _base.path or _base.query or _base.username:
    raise ImproperlyConfigured("PUBLIC_BASE_URL must be a scheme and a host, such as https://graph.example.org")
BASE_URL = f"{_base.scheme}://{_base.netloc.lower().removesuffix(':443' if _base.scheme == 'https' else ':80')}"
_has_public_address = _base.hostname not in LOOPBACK_NAMES
# `serve` tells its workers if strangers may reach them although the address is a loopback one.
IS_PUBLIC = _has_public_address or bool(env.str("TESTGRAPH_EXPOSED", ""))
IS_HTTPS = _base.scheme == "https"
if _has_public_address and not IS_HTTPS:
    raise ImproperlyConfigured("A public PUBLIC_BASE_URL must be https: keys and tokens travel in every request.")

SECRET_KEY = env.str("SECRET_KEY", "") or stored_secret(HOME)
if _has_public_address and (
    len(SECRET_KEY) < 32 or len(set(SECRET_KEY)) < 10 or "change" in SECRET_KEY.lower() or "insecure" in SECRET_KEY
):
    raise ImproperlyConfigured("SECRET_KEY is a placeholder or too short. Give 50 random characters, or unset it.")

DEBUG = False
PROGRAM = "./run" if CHECKOUT else "testgraph"  # as advice should name it
ALLOW_SIGNUP = env.bool("ALLOW_SIGNUP") if env.str("ALLOW_SIGNUP", "") else not IS_PUBLIC
RATE_LIMIT = int(env.str("RATE_LIMIT", "") or 1200)
ENABLE_DEVELOPMENT_RESET = bool(env.str("ENABLE_DEVELOPMENT_RESET", "")) and env.bool("ENABLE_DEVELOPMENT_RESET")
GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET = env.str("GOOGLE_CLIENT_ID", ""), env.str("GOOGLE_CLIENT_SECRET", "")
HAS_GOOGLE = bool(GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET)
CLIENT_METADATA_DOCUMENTS = not env.str("CLIENT_METADATA_DOCUMENTS", "") or env.bool("CLIENT_METADATA_DOCUMENTS")

DEFAULT_EMBEDDING_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
EMBEDDING_URL = env.str("EMBEDDING_URL", "")
EMBEDDING_API_KEY = env.str("EMBEDDING_API_KEY", "")
EMBEDDING_MODEL = env.str("EMBEDDING_MODEL", "").strip() or DEFAULT_EMBEDDING_MODEL
if EMBEDDING_MODEL.lower() == "off":
    EMBEDDING_MODEL = "off"
if EMBEDDING_URL and not EMBEDDING_URL.startswith(("http://", "https://")):
    raise ImproperlyConfigured("EMBEDDING_URL must be an address such as http://127.0.0.1:11434/v1")
PGVECTOR_FROM_ROWS = int(env.str("PGVECTOR_FROM_ROWS", "") or 200_000)

_hosts = [f"[{name}]" if ":" in name else name for name in dict.fromkeys([_base.hostname, *LOOPBACK_NAMES])]
ALLOWED_HOSTS = _hosts
CSRF_TRUSTED_ORIGINS = [BASE_URL]
MCP_URL = f"{BASE_URL}/mcp-v2"
MCP_HOSTS = [pattern for host in _hosts for pattern in (host, f"{host}:*")]
# MCP takes bearer tokens only, so a web origin has no ambient authority. The list guards against DNS rebinding.
MCP_ORIGINS = [
    *(f"{scheme}://{host}" for scheme in ("http", "https") for host in MCP_HOSTS),
    *("https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://vscode.dev"),
    *env.list("MCP_ALLOWED_ORIGINS", default=[]),
]

if env.str("DATABASE_URL", ""):
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(HOME / "testgraph.sqlite3")}
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "testgraph.kernel.backends.sqlite3"
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # secure_delete: erased text must not linger in free pages. fullfsync: macOS's fsync stops at the disk's cache.
        # A save changes about fifty pages, mostly the same ones, so fewer checkpoints copy far less.
        "init_command": "PRAGMA fullfsync=ON; PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
        "PRAGMA secure_delete=ON; PRAGMA wal_autocheckpoint=4000; PRAGMA journal_size_limit=24000000; "
        "PRAGMA cache_size=-8000",
    }
    _threads = MOST_THREADS
elif _database["ENGINE"].endswith("postgresql"):
    _database["ENGINE"] = "testgraph.kernel.backends.postgresql"
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        # Prepared statements save planning the same few dozen queries on every call.
        "server_side_binding": True,
        "prepare_threshold": 2,
        **_database.get("OPTIONS", {}),
    }
    _threads = Capacity(DATABASE_CONNECTIONS).threads_in_each(WEB_CONCURRENCY or 1)
else:
    raise ImproperlyConfigured("DATABASE_URL must name a PostgreSQL or SQLite database.")
DATABASES = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
PAGE_THREADS = _threads // 2
MCP_THREADS = _threads - PAGE_THREADS
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "testgraph",
    "testgraph.kernel",
    "testgraph.textindex",
    "accounts",
    "deliberation",
    "taxonomy",
    "evidence",
    "moderation",
    "portability",
    "mcp_bridge",
    "moderation.admin_config.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.google",
    "oauth2_provider",
    "mptt",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "testgraph.health.under_any_host",
    "testgraph.kernel.proxies.WarnOfUntrustedProxy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "testgraph.kernel.middleware.browser_policy",
    "testgraph.kernel.middleware.readers_zone",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "testgraph.kernel.middleware.RefusalPages",
    "accounts.sending_once.SendOnce",
]
ROOT_URLCONF = "testgraph.urls"
APPEND_SLASH = True
USE_TZ, TIME_ZONE, USE_I18N = True, "UTC", False

_assets = CHECKOUT or PACKAGE
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [f"testgraph.kernel.templatetags.{name}" for name in ("display", "form_parts", "times")],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step

AUTH_USER_MODEL = "accounts.Account"
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend"]
LOGIN_URL, LOGIN_REDIRECT_URL = "account", "home"
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "testgraph_session", "testgraph_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = IS_HTTPS
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "accounts.sending_once.expired_form"
SECURE_HSTS_SECONDS = 31_536_000 if IS_HTTPS else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W005",  # HSTS for subdomains, and preloading, are for the owner of the domain to decide
    "security.W021",
    "oauth2_provider.W008",  # native apps return to http on loopback; registration refuses it anywhere else
    "security.W008",  # the proxy redirects to HTTPS; the health routes must answer plain HTTP on loopback
]

SOCIALACCOUNT_ONLY = True
SOCIALACCOUNT_ADAPTER = "moderation.google.GoogleAdapter"
ACCOUNT_ADAPTER = "moderation.google.SignInAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
SOCIALACCOUNT_PROVIDERS = {
    "google": {
        "APPS": [{"client_id": GOOGLE_CLIENT_ID, "secret": GOOGLE_CLIENT_SECRET}] if HAS_GOOGLE else [],
        "SCOPE": ["openid"],  # the stable id is all that is needed: no name, no address
        "AUTH_PARAMS": {"prompt": "select_account"},
        "OAUTH_PKCE_ENABLED": True,
    }
}

OAUTH2_PROVIDER = {
    "OAUTH2_VALIDATOR_CLASS": "accounts.oauth.validator.Validator",
    "SCOPES": {"read": "Read", "write": "Write", "offline_access": "Stay connected"},
    "DEFAULT_SCOPES": ["read", "write"],
    "OIDC_ISS_ENDPOINT": BASE_URL,
    "OAUTH2_PROTECTED_RESOURCE_IDENTIFIER": MCP_URL,
    "OAUTH2_PROTECTED_RESOURCE_NAME": "TestGraph",
    "OAUTH2_RESPONSE_TYPES_SUPPORTED": ["code"],
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_post", "client_secret_basic"],
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "CIMD_METADATA_FETCHER": "accounts.oauth.fetching.Fetcher",
    "CIMD_MAX_CONCURRENT_FETCHES": 2,  # fewer than a worker has threads for pages
    "CLIENT_SECRET_HASHER": "random_secret",
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "PKCE_REQUIRED": True,
    **{
        f"COMPLIANT_BCP_RFC9700_{flag}": True
        for flag in (
            "IMPLICIT_GRANT",
            "PASSWORD_GRANT",
            "PKCE_METHOD",
            "ACCESS_TOKEN_TRANSPORT",
            "AUTHZ_RESPONSE_ISS",
            "TOKEN_STORAGE",
        )
    },
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher", "accounts.oauth.hashers.RandomSecretHasher"]

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "TestGraph",
    "DESCRIPTION": "The same operations as the MCP tools. Authorize with an AI key from /account.",
    "VERSION": VERSION,
    "OAS_VERSION": "3.1.0",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True},
    "SERVE_INCLUDE_SCHEMA": False,
    "PREPROCESSING_HOOKS": ["testgraph.api.without_final_slashes"],
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"safe": {"()": "testgraph.logs.SafeFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "safe"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "testgraph.requests": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},  # its warnings repeat the request log
        "mcp": {"level": "ERROR"},  # its warnings quote the message that failed, and so users' text
    },
}
