"""Reading a page as a person does, and sending its forms as a browser does."""

import html
import re

from django.utils.html import strip_tags

from evidence.operations.fetch import fetch


def text_of(markup):
    return " ".join(html.unescape(strip_tags(markup)).split())


def read(person, path, **query):
    return text_of(person.page(path, **query))


def hidden_fields(markup, action):
    """Of each form that posts to the action."""
    forms = re.findall(rf'<form method="post" action="/actions/{action}".*?</form>', markup, re.DOTALL)
    inputs = [re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form) for form in forms]
    return [{name: html.unescape(value) for name, value in pairs} for pairs in inputs]


def send(person, path, fields):
    return text_of(person.web.post(path, fields, follow=True).content.decode())


def verify(person, claim_id):
    version = person.do(fetch, id=claim_id)["metadata"]["question"]["version"]
    person.act("rule", claim_id, right="true", version=version)
