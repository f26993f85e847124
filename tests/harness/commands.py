"""Runs one management command for each line of standard input, so that Django is loaded only once."""

import io
import json
import sys
from contextlib import redirect_stdout

import django
from django.core.management import call_command
from django.db import connection

if __name__ == "__main__":
    django.setup()
    for line in sys.stdin:
        output = io.StringIO()
        try:
            with redirect_stdout(output):
                call_command(*json.loads(line))
        except Exception as error:
            output.write(f"Failed: {error!r}")
        connection.close()
        print(json.dumps(output.getvalue()), flush=True)
