"""The bases of every app's forms."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from accounts.pages import call, next_url
from testgraph.kernel.executor import Reply
from testgraph.kernel.limits import MAX_NAME
from testgraph.kernel.operation import Operation
from testgraph.kernel.principal import SpaceRef


class Unrendered(forms.HiddenInput):
    """For a value that a button or a link sends."""

    def render(self, *args: Any, **kwargs: Any) -> SafeString:
        return SafeString("")


class DateInput(forms.DateInput):
    input_type = "date"


class ClippedName(forms.CharField):
    """It is never invalid: what is too long is cut."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_NAME, required=False, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "")[:MAX_NAME]


def space_choices(spaces: Iterable[SpaceRef]) -> list[tuple[str, str]]:
    return [(space.id, Truncator(space.name).chars(30)) for space in spaces]


class PageForm(forms.Form):
    """Its fields have no ids, so one page can hold it many times. A label wraps its input instead."""

    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__(data, auto_id=False, label_suffix="", **options)

    def offer(self, name: str, choices: Iterable[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = list(choices)

    def cleaned(self, name: str) -> Any:
        """The value of a field that cannot be invalid."""
        self.is_valid()
        return self.cleaned_data[name]


class OperationForm(PageForm):
    """Its fields are the arguments of one operation.

    The operation alone validates them, so that a page refuses what the API refuses, with the same status and words.
    A field's own limits only guide the browser.
    """

    operation: ClassVar[Operation]

    def arguments(self) -> dict[str, Any]:
        sent = {field.name: field.data for field in self}
        # Browsers send a text area's line breaks as CRLF, whatever the person typed.
        return {name: value.replace("\r\n", "\n") if isinstance(value, str) else value for name, value in sent.items()}

    def submit(self, request: HttpRequest, /, **fixed: Any) -> Reply:
        """`fixed` holds the arguments that the view decides. Raises `Refusal`."""
        return call(request, self.operation, **self.arguments() | fixed)


class ActionForm(OperationForm):
    """A small form about one record. `accounts.views.actions.action` gives it a route."""

    success_message: ClassVar[str]

    id = forms.CharField(widget=forms.HiddenInput)

    def respond(self, request: HttpRequest, reply: Reply) -> HttpResponse:
        messages.success(request, self.success_message)
        return redirect(next_url(request, "home"))
