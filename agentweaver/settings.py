"""Django settings. Whatever an operator may change comes from an AGENTWEAVER_* variable."""

import gc
import os
from importlib.util import find_spec
from pathlib import Path

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from agentweaver.home import open_home, secret_key
from agentweaver.logs.config import logging_config
from agentweaver.sign_in_providers import configured_providers

django_stubs_ext.monkeypatch()
# At Python's 700, the collector walks through every imported library again and again.
gc.set_threshold(50_000)

env = environ.Env()
env.prefix = "AGENTWEAVER_"

# A wheel carries templates and static files inside the package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package / "_assets" if (_package / "_assets").is_dir() else _package.parent

AGENTWEAVER_HOME = open_home()
AGENTWEAVER_MODEL = env.str("MODEL", "")
AGENTWEAVER_MODEL_BASE_URL = env.str("MODEL_BASE_URL", "")
AGENTWEAVER_MODEL_API_KEY = os.environ.get("AGENTWEAVER_MODEL_API_KEY", "")  # May start with "$".
AGENTWEAVER_MODEL_MAX_OUTPUT_TOKENS = env.int("MODEL_MAX_OUTPUT_TOKENS", 0)
AGENTWEAVER_MODEL_CONTEXT_WINDOWS = {
    name: int(size) for name, size in env.dict("MODEL_CONTEXT_WINDOWS", default={}).items()
}
AGENTWEAVER_MODEL_TIMEOUT_SECONDS = env.float("MODEL_TIMEOUT_SECONDS", 900)
AGENTWEAVER_MODEL_DEADLINE_SECONDS = env.float("MODEL_DEADLINE_SECONDS", 3300)
AGENTWEAVER_AGENT_SILENCE_SECONDS = env.float("AGENT_SILENCE_SECONDS", 1800)
_machine_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20
AGENTWEAVER_COMMAND_MEMORY_MB = env.int("COMMAND_MEMORY_MB", _machine_mb * 3 // 4)
AGENTWEAVER_COMMAND_PROCESSES = env.int("COMMAND_PROCESSES", 8192)
AGENTWEAVER_COMMAND_DISK_MB = env.int("COMMAND_DISK_MB", 32_768)
for _ceiling in ("MEMORY_MB", "PROCESSES", "DISK_MB"):
    if env.int(f"COMMAND_{_ceiling}", 1) < 1:
        raise ImproperlyConfigured(f"AGENTWEAVER_COMMAND_{_ceiling} must be at least 1.")
AGENTWEAVER_GITHUB_API_URL = env.str("GITHUB_API_URL", "https://api.github.com").rstrip("/")
AGENTWEAVER_FORGE_POLL_SECONDS = env.float("FORGE_POLL_SECONDS", 30)
if AGENTWEAVER_FORGE_POLL_SECONDS <= 0:
    raise ImproperlyConfigured("AGENTWEAVER_FORGE_POLL_SECONDS must be more than 0.")
AGENTWEAVER_SEARCH_URL = env.str("SEARCH_URL", "").rstrip("/")
AGENTWEAVER_PUBLIC_URL = env.str("PUBLIC_URL", "").rstrip("/")
AGENTWEAVER_GITHUB_WEBHOOK_SECRET = os.environ.get("AGENTWEAVER_GITHUB_WEBHOOK_SECRET", "")
AGENTWEAVER_LEASE_SECONDS = env.float("LEASE_SECONDS", 30)
AGENTWEAVER_MAX_RUNS = env.int("MAX_RUNS", 100)
AGENTWEAVER_DRAIN_SECONDS = env.float("DRAIN_SECONDS", 60)
AGENTWEAVER_DATABASE_POOL_SIZE = env.int("DATABASE_POOL_SIZE", 8)
if AGENTWEAVER_DATABASE_POOL_SIZE < 2:  # The heartbeat of `agentweaver run` keeps one.
    raise ImproperlyConfigured("AGENTWEAVER_DATABASE_POOL_SIZE must be at least 2.")
AGENTWEAVER_KEEP_DETAIL_DAYS = env.int("KEEP_DETAIL_DAYS", 180)
AGENTWEAVER_KEEP_BRANCHES_DAYS = env.int("KEEP_BRANCHES_DAYS", 0)
AGENTWEAVER_API_REQUESTS_PER_MINUTE = env.int("API_REQUESTS_PER_MINUTE", 1200)
AGENTWEAVER_REPOSITORY_ROOTS = [Path(root) for root in env.list("REPOSITORY_ROOTS", default=[])]

os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")

SECRET_KEY = env.str("SECRET_KEY", "") or secret_key(AGENTWEAVER_HOME)
DEBUG = env.bool("DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("ALLOWED_HOSTS", default=[])]

if env.bool("HTTPS", False):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    # Scripts on the server, and `agentweaver mcp`, reach the API on loopback without the proxy.
    SECURE_REDIRECT_EXEMPT = ["^api/"]
    SECURE_HSTS_SECONDS = env.int("HSTS_SECONDS", 365 * 24 * 3600)
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Browsers' preload lists are for a domain's owner to join, and take months to leave.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

INSTALLED_APPS = [
    "projects.people.accounts",
    "projects",
    "projects.people.audit",
    "projects.llm.budgets",
    "projects.repository.forge",
    "projects.people.invitations",
    "projects.jobs",
    "projects.settings",
    "projects.llm.providers",
    "projects.squads",
    "projects.people.sso",
    "projects.repository.mirror",
    "workflows",
    "workflows.blueprints",
    "workflows.editor",
    "memory",
    "runs",
    "runs.ops.callbacks",
    "runs.ops.notifications",
    "runs.web.diff",
    "runs.guardrails",
    "runs.landing.delivery",
    "runs.intake.forge",
    "runs.intake.board",
    "runs.intake.automation",
    "runs.agents.tool_servers",
    "runs.checks.trials",
    "runs.checks.previews",
    "runs.checks.reviews",
    "agentweaver.app_configs.OwnersAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "agentweaver.app_configs.GitHubSignInConfig",
    "allauth.socialaccount.providers.openid_connect",
    "channels",
    "django_htmx",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "lucide",
    "rest_framework",
]

MIDDLEWARE = [
    "agentweaver.monitoring.probes.ProbeMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "projects.web.middleware.StaticFilesMiddleware",
    "projects.web.middleware.ContentSecurityPolicyMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "projects.web.middleware.InputLimitsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "projects.people.accounts.throttling.FormRateMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "projects.web.middleware.RefusalMiddleware",
]

ROOT_URLCONF = "agentweaver.urls"
ASGI_APPLICATION = "agentweaver.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
    {
        # Prompts are plain text, and a misspelt variable in one must fail rather than vanish.
        "NAME": "prompts",
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [_assets / "templates" / "prompts"],
        "OPTIONS": {"environment": "projects.llm.prompts.environment"},
    },
]

STATIC_URL = "static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

DATABASES = {
    "default": env.db_url_config(env.str("DATABASE_URL"))
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": AGENTWEAVER_HOME / "db.sqlite3"}
}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # Several processes write. Without all three of these they meet "database is locked".
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    }
else:
    DATABASES["default"].update(ENGINE="agentweaver.postgresql", CONN_HEALTH_CHECKS=True)
if "Q_CLUSTER_NAME" in os.environ:
    # A worker looks for work up to ten times a second, and would connect afresh each time.
    DATABASES["default"].update(CONN_MAX_AGE=600, CONN_HEALTH_CHECKS=True)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": AGENTWEAVER_HOME / "django-cache",
    }
}

# Not the "default" layer: every socket would subscribe to that one, and break when Redis does.
CHANNEL_LAYERS = {}
if _redis_url := env.str("REDIS_URL", ""):
    if not find_spec("channels_redis"):
        raise ImproperlyConfigured(
            "AGENTWEAVER_REDIS_URL needs the redis extra. Install agentweaver-django[redis]."
        )
    if not _redis_url.startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured(
            "AGENTWEAVER_REDIS_URL must start with redis://, rediss:// or unix://."
        )
    CHANNEL_LAYERS["relay"] = {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {
            "hosts": [{"address": _redis_url, "socket_keepalive": True}],
            "prefix": "agentweaver",
        },
    }

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "projects:list"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_FORMS = {
    "login": "projects.people.accounts.forms.SignInForm",
    "change_password": "projects.people.accounts.forms.ChangePasswordForm",
    "set_password": "projects.people.accounts.forms.SetPasswordForm",
}
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*"]
SOCIALACCOUNT_ADAPTER = "projects.people.sso.adapter.Adapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = False
SOCIALACCOUNT_PROVIDERS = configured_providers()
SOCIALACCOUNT_QUERY_EMAIL = True
AGENTWEAVER_OIDC_ADMIT_ALL = env.bool("OIDC_ADMIT_ALL", False)
AGENTWEAVER_SIGN_UP_DOMAINS = env.list("SIGN_UP_DOMAINS", default=[])
AGENTWEAVER_OWNERS_INVITE_NEWCOMERS = env.bool("OWNERS_INVITE_NEWCOMERS", True)

# Cookies ignore ports, so Django's default names would clash with the user's own dev server.
SESSION_COOKIE_NAME = "agentweaver_session"
CSRF_COOKIE_NAME = "agentweaver_csrf"
CSRF_FAILURE_VIEW = "projects.web.errors.csrf_failure"
DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * 1024 * 1024
# Routes that take more, and read their own bodies. GitHub sends up to 25 MB.
LARGE_BODY_LIMITS = dict.fromkeys(
    ["/api/webhooks/github", "/api/github/webhooks/repo-app"], 25 * 1024 * 1024
)

FORM_RENDERER = "projects.web.fields.FormRenderer"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "projects.people.accounts.authentication.BearerTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PAGINATION_CLASS": "projects.web.rest.paging.Pagination",
    "DEFAULT_PARSER_CLASSES": ["projects.web.rest.bodies.StorableJSONParser"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "projects.web.openapi.schema.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["projects.people.accounts.throttling.RequestThrottle"],
    "EXCEPTION_HANDLER": "projects.web.rest.errors.handle_exception",
    "PAGE_SIZE": 25,
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Agentweaver",
    "DESCRIPTION": "Send an API token as `Authorization: Bearer TOKEN`. "
    "Responses may gain keys, so ignore those that you do not know.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,  # A PATCH's serializer says itself what it requires.
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],  # Choices stay with their field: many are called "status".
}

Q_CLUSTER = {
    "name": "jobs",
    "orm": "default",
    "workers": 2,
    "timeout": 7800,  # The run loop's hour, and then the work that it has in hand.
    "retry": 7860,
    "queue_limit": 1,
    "recycle": 5000,  # Tasks, the canaries included, after which a worker is replaced.
    "scheduler": False,
    "save_limit": -1,
    "ALT_CLUSTERS": {"runs": {}},
}

AGENTWEAVER_EMAIL_URL = os.environ.get("AGENTWEAVER_EMAIL_URL", "")
if AGENTWEAVER_EMAIL_URL:
    globals().update(env.email_url_config(AGENTWEAVER_EMAIL_URL))
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", "Agentweaver <agentweaver@localhost>")
EMAIL_TIMEOUT = 10

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = logging_config(env.str("LOG_FORMAT", ""), env.str("LOG_LEVEL", ""))
