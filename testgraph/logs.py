"""Log lines carry the request's id, and no secret or user's text."""

import logging
import re
import traceback
from contextvars import ContextVar
from typing import Any

request_id: ContextVar[str] = ContextVar("request_id", default="-")
_SECRET = re.compile(r"(/account/(?:enter|join)/|\btg_)[\w%-]+")


class SafeFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s [%(request_id)s] %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record.request_id, record.exc_text = request_id.get(), None
        return _SECRET.sub(r"\1…", super().format(record))

    def formatException(self, exc_info: Any) -> str:
        """The stack and the kind of error. Its message is left out, since database errors quote the row."""
        kind, _, stack = exc_info
        return "".join(traceback.format_tb(stack)) + kind.__name__
