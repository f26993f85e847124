from testgraph.settings import *  # noqa: F403
from testgraph.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.portability.pins"]
