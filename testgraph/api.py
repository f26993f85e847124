"""The REST door. Every operation is `POST /api/v2/<name>`; a read also answers GET."""

from typing import Any

from django.urls import URLPattern, path, re_path
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.principals import for_key
from mcp_bridge.tools import TOKEN, input_schema
from taxonomy.operations.browsing import get_subject_type_path, list_child_subject_types, list_root_subject_types
from testgraph.catalogue import OPERATIONS
from testgraph.kernel.calllog import check_rate
from testgraph.kernel.errors import Code, Refusal
from testgraph.kernel.executor import execute
from testgraph.kernel.limits import too_deep
from testgraph.kernel.operation import Operation
from testgraph.kernel.storage import with_retries


class Problem(BaseModel):
    code: str
    message: str
    details: dict[str, Any]


class AiKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Any]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(Code.UNAUTHENTICATED, "Send an AI key as `Authorization: Bearer tg_...`.")
        principal = with_retries(lambda: for_key(secret.strip()))
        with_retries(lambda: check_rate(principal))
        return None, principal


class AiKeyScheme(OpenApiAuthenticationExtension):
    target_class = AiKey
    name = "aiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "bearerFormat": "tg_"}


class OperationView(APIView):
    authentication_classes = [AiKey]
    operation: Operation

    def call(self, request: Request, arguments: Any) -> Response:
        return Response(execute(self.operation, request.auth, arguments))  # type: ignore[arg-type]

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, RecursionError):
            exc = too_deep()
        if isinstance(exc, exceptions.APIException):
            return Response(Refusal(Code.INVALID_INPUT, str(exc.detail)[:300]).as_json(), exc.status_code)
        if not isinstance(exc, Refusal):
            raise exc
        headers = {}
        if exc.retry_after:
            headers["Retry-After"] = str(exc.retry_after)
        if exc.code is Code.UNAUTHENTICATED:
            headers["WWW-Authenticate"] = "Bearer"
        return Response(exc.as_json(), exc.code.http_status, headers=headers)


def without_final_slashes(endpoints: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """A route answers with or without one; the OpenAPI document gives the plain form."""
    return [(address.removesuffix("/"), *rest) for address, *rest in endpoints]


def view_for(operation: Operation, *, route_name: str = "", id_argument: str = "") -> Any:
    """With `route_name` it is a further GET route, whose `{id}` fills `id_argument`."""
    described: dict[str, Any] = {
        "summary": operation.title,
        "description": operation.description,
        "tags": ["Writes" if operation.writes else "Reads"],
        "responses": {200: operation.output, **dict.fromkeys({code.http_status for code in Code}, Problem)},
    }
    schema = input_schema(operation)
    parameters = [
        OpenApiParameter(
            name,
            {"type": "string", "description": "JSON"} if one.get("type") in ("array", "object") else one,
            required=name in schema.get("required", ()),
        )
        for name, one in schema["properties"].items()
        if name != id_argument
    ]

    @extend_schema(operation_id=route_name or f"{operation.name}_by_query", parameters=parameters, **described)
    def get(self: OperationView, request: Request, id: str = "") -> Response:
        arguments = request.query_params.dict()
        if id_argument:
            arguments[id_argument] = id
        return self.call(request, arguments)

    @extend_schema(operation_id=operation.name, request=operation.input, **described)
    def post(self: OperationView, request: Request) -> Response:
        data = request.data if request.stream else {}
        if isinstance(data, dict):  # only MCP clients cache definitions, so the token means nothing here
            data = {name: value for name, value in data.items() if name != TOKEN}
            if operation.writes and (key := request.headers.get("Idempotency-Key")):
                data["idempotency_key"] = key
        return self.call(request, data)

    methods: dict[str, Any] = {}
    if not operation.writes:
        methods["get"] = get
    if not route_name:
        methods["post"] = post
    view: Any = type(operation.name, (OperationView,), {"operation": operation, **methods})
    return view.as_view()


app_name = "api"  # an operation and a page can have the same name
urlpatterns: list[URLPattern] = [
    *(re_path(rf"^{operation.name}/?$", view_for(operation), name=operation.name) for operation in OPERATIONS),
    path("subject-types/roots", view_for(list_root_subject_types, route_name="type_roots"), name="type_roots"),
    path(
        "subject-types/<str:id>/children",
        view_for(list_child_subject_types, route_name="type_children", id_argument="parent"),
        name="type_children",
    ),
    path(
        "subject-types/<str:id>/path",
        view_for(get_subject_type_path, route_name="type_path", id_argument="subject_type"),
        name="type_path",
    ),
]
