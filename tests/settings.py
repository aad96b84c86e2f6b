"""The product's settings, cut off from the developer's own data and model keys."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith("AGENTWEAVER_") or name.endswith("_API_KEY"):
        del os.environ[name]
os.environ["AGENTWEAVER_HOME"] = tempfile.mkdtemp(prefix="agentweaver-tests-")
os.environ["AGENTWEAVER_DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["AGENTWEAVER_HOME"], ignore_errors=True)

from agentweaver.settings import *  # noqa: E402, F403
from agentweaver.settings import AGENTWEAVER_HOME, DATABASES  # noqa: E402

if not os.environ["AGENTWEAVER_DATABASE_URL"]:
    # A file, as in production: threads cannot share an in-memory database safely.
    DATABASES["default"]["TEST"] = {"NAME": str(AGENTWEAVER_HOME / "test.sqlite3")}

AGENTWEAVER_GITHUB_API_URL = ""  # So that no test reaches GitHub. See the `github` fixture.
AGENTWEAVER_API_REQUESTS_PER_MINUTE = 0  # A process would remember it from test to test.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
