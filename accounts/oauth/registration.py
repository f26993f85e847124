"""Dynamic client registration (RFC 7591), open to anyone, for the authorization code flow only."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError as ModelValidationError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from oauth2_provider.models import Application
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from accounts.oauth.validator import GRANTS
from accounts.throttle import REGISTRATIONS
from testgraph.kernel.errors import Refusal
from testgraph.kernel.locks import write_transaction


def _safe_redirect(uri: str) -> str:
    parts = urlsplit(uri)
    if not re.fullmatch(r"[!-\[\]-~]+", uri) or not parts.hostname or "@" in parts.netloc or "#" in uri or "*" in uri:
        raise ValueError("must be an absolute ASCII URI without a user, a fragment or a wildcard")
    if parts.port == 0 or (parts.scheme == "http" and parts.hostname not in settings.LOOPBACK_NAMES):
        raise ValueError("may use http only on loopback")
    return uri


class Metadata(BaseModel):
    redirect_uris: list[Annotated[str, Field(max_length=2_000), AfterValidator(_safe_redirect)]] = Field(
        min_length=1, max_length=10
    )
    client_name: Annotated[str, Field(max_length=200, pattern=r"^[^\p{Cc}\p{Cf}]*$")] | None = None
    grant_types: list[str] | None = None
    token_endpoint_auth_method: Literal["none", "client_secret_post", "client_secret_basic"] | None = None


@csrf_exempt
@require_POST
def register(request: HttpRequest) -> JsonResponse:
    try:
        REGISTRATIONS.count(request)
        metadata = Metadata.model_validate_json(request.body)
    except Refusal as refusal:
        return _error("rate_limited", refusal.message, status=429, headers={"Retry-After": str(refusal.retry_after)})
    except ValidationError as error:
        problem = error.errors()[0]
        field = str(problem["loc"][0]) if problem["loc"] else "body"
        return _error(
            "invalid_redirect_uri" if field == "redirect_uris" else "invalid_client_metadata",
            f"{field}: {problem['msg']}",
        )
    if metadata.grant_types and "authorization_code" not in metadata.grant_types:
        return _error("invalid_client_metadata", "grant_types must include authorization_code; no other is offered.")

    method = metadata.token_endpoint_auth_method or "client_secret_basic"
    client = Application(
        name=(metadata.client_name or "").strip(),
        redirect_uris=" ".join(metadata.redirect_uris),
        client_type=Application.CLIENT_PUBLIC if method == "none" else Application.CLIENT_CONFIDENTIAL,
        authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
        registration_source=Application.RegistrationSource.DCR,
    )
    secret = {} if method == "none" else {"client_secret": client.client_secret, "client_secret_expires_at": 0}
    try:
        client.full_clean()
    except ModelValidationError as error:
        return _error("invalid_redirect_uri", " ".join(error.messages))
    with write_transaction():
        client.save()
    registered = {
        "client_id": client.client_id,
        "client_id_issued_at": int(client.created.timestamp()),
        "client_name": client.name,
        "redirect_uris": metadata.redirect_uris,
        "grant_types": GRANTS,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    }
    return JsonResponse(registered | secret, status=201)


def _error(error: str, description: str, *, status: int = 400, headers: dict[str, str] | None = None) -> JsonResponse:
    return JsonResponse({"error": error, "error_description": description}, status=status, headers=headers)
