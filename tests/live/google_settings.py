import os

from testgraph.settings import *  # noqa: F403
from testgraph.settings import SOCIALACCOUNT_PROVIDERS

SOCIALACCOUNT_PROVIDERS["google"] |= dict.fromkeys(("AUTHORIZE_URL", "ACCESS_TOKEN_URL"), os.environ["MOCK_GOOGLE"])
