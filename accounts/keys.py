"""`tg_` keys and one-time sign-in links. Only SHA-256 digests are stored, so rotating SECRET_KEY loses nothing."""

import re
import secrets
import zlib
from datetime import timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from accounts.models import Account, Connection, Key, LoginLink
from testgraph.kernel.text import sha256

LOGIN_LINK_LIFETIME = timedelta(hours=24)
_KEY = re.compile(r"(tg_[0-9a-f]{48})([0-9a-f]{8})")


def is_well_formed(secret: str) -> bool:
    """The checksum tells a mistyped key from a revoked one, and lets a secret scanner recognise a key."""
    match = _KEY.fullmatch(secret)
    return match is not None and match[2] == _checksum(match[1])


def issue_key(account: Account, *, connection: Connection | None, label: str = "") -> str:
    body = f"tg_{secrets.token_hex(24)}"
    secret = body + _checksum(body)
    Key.objects.create(account=account, connection=connection, digest=sha256(secret), ending=secret[-4:], label=label)
    return secret


def issue_login_link(account: Account) -> str:
    secret = secrets.token_urlsafe(32)
    LoginLink.objects.create(account=account, digest=sha256(secret), expires_at=timezone.now() + LOGIN_LINK_LIFETIME)
    return sign_in_url(secret)


def sign_in_url(secret: str) -> str:
    return settings.BASE_URL + reverse("enter", args=[secret])


def _checksum(body: str) -> str:
    return f"{zlib.crc32(body.encode()):08x}"
