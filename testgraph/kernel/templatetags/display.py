from datetime import datetime
from typing import Any

from django import forms, template
from django.conf import settings
from django.utils.html import format_html

from testgraph.kernel import links
from testgraph.kernel.moments import is_instant, read_moment, short
from testgraph.kernel.records import record_models
from testgraph.kernel.text import compact_json

register = template.Library()
# Each status has its own mark, so that none is told by colour alone.
MARKS = {
    "verified": "★",
    "confirmed": "✓✓",
    "agreed": "✓",
    "proposed": "○",
    "disputed": "≠",
    "upcoming": "→",
    "outvoted": "↓",
    "retired": "×",
}


@register.filter
def status(name: str) -> str:
    return format_html(
        '<span class="status {}"><span aria-hidden="true">{}</span> {}</span>', name, MARKS.get(name, "–"), name
    )


@register.filter
def when(moment: str | datetime | None) -> str:
    """At the precision given. An instant keeps its own offset, so it stays on the day that the person lived it."""
    if not moment:
        return "never"
    try:
        given = read_moment(moment)
    except ValueError:
        return str(moment)
    shown = given
    if is_instant(given):
        instant = datetime.fromisoformat(given)
        shown = f"{short(given)} {instant:%H:%M %Z}"
    return format_html('<time datetime="{}">{}</time>', given, shown)


@register.filter
def words(name: str) -> str:
    return str(name).replace("_", " ")


@register.filter
def as_text(value: Any) -> str:
    return value if isinstance(value, str) else compact_json(value)


@register.filter
def pairs(mapping: dict[str, Any]) -> list[tuple[str, Any]]:
    """`mapping.items` in a template would find a user's own key named "items" first."""
    return list(mapping.items())


@register.filter
def has_page(record_id: str) -> bool:
    model = record_models().get(record_id[:3])
    return model is None or model.declaration.reader is not None


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@register.simple_tag
def setting(name: str) -> Any:
    return {"ALLOW_SIGNUP": settings.ALLOW_SIGNUP, "HAS_GOOGLE": settings.HAS_GOOGLE, "MCP_URL": settings.MCP_URL}[name]


@register.simple_tag(takes_context=True)
def record_url(context: template.RequestContext, record_id: str | None) -> str:
    return links.record_url(context.request, record_id or "")


@register.simple_tag(takes_context=True)
def page_url(context: template.RequestContext, name: str, *args: str) -> str:
    return links.page_url(context.request, name, *args)


@register.inclusion_tag("parts/field.html")
def field(bound: forms.BoundField, grow: bool = False) -> dict[str, Any]:
    """An input inside its label. With `grow` it takes the spare width of an inline form."""
    return {"field": bound, "grow": grow}


@register.inclusion_tag("parts/action_fields.html", takes_context=True)
def action_fields(context: template.RequestContext, form: forms.Form, only_hidden: bool = False) -> dict[str, Any]:
    """All of an action form but its buttons. The action returns to this page."""
    return {"form": form, "next": context.request.path, "only_hidden": only_hidden}
