"""What `.agentweaver/settings.yml` may say, with each default and limit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from projects.settings.destructive import (
    BUILT_IN_PATTERNS,
    RECURSIVE_REMOVAL,
    compile_pattern,
    occurs,
)
from projects.settings.hosts import WEB_PORTS, Host
from projects.settings.removals import Confinement, removes_only_within

SETTINGS_PATH = ".agentweaver/settings.yml"
DEFAULT_CHECKS = "default"
ProviderId = Literal[
    "anthropic", "openai", "google", "openrouter", "azure", "bedrock", "ollama", "compatible"
]

MAX_LIST_ITEMS = 100
MAX_TOKENS = 10**12
MAX_USD = 1_000_000


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_named_sets(value: object) -> object:
    return value if isinstance(value, Mapping) else {DEFAULT_CHECKS: value}


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty. Fill it in or remove it")
    if "\0" in text:
        raise ValueError("it holds a NUL character. Remove that")
    return text.strip()


def _inside_the_project(text: str) -> str:
    path = PurePosixPath(text)
    outside = path.is_absolute() or text.startswith("~") or ".." in path.parts
    if outside or not path.parts or ".git" in PurePosixPath(text.lower()).parts:
        raise ValueError("name a path inside the project and outside .git, such as .env")
    return text


def _as_preview(value: object) -> object:
    return {"command": value} if isinstance(value, str) else value


def _on_the_app(path: str) -> str:
    if not re.fullmatch(r"/[!-~]*", path):
        raise ValueError("write a path such as /health, with spaces and accents percent-encoded")
    return path


def _searchable(pattern: str) -> str:
    compile_pattern(pattern)
    return pattern


def _host(text: str) -> str:
    return str(Host.parse(text))


def _web_host(text: str) -> str:
    return str(Host.parse(text, switch="any_public_host"))


def _model_name(name: str) -> str:
    provider, _, model = (part.strip() for part in name.partition(":"))
    known = get_args(ProviderId)
    if provider.lower() not in known or not model or not model.isprintable():
        raise ValueError(f"write PROVIDER:NAME, where PROVIDER is one of {', '.join(known)}")
    return f"{provider.lower()}:{model}"


Tokens = Annotated[int, Field(gt=0, le=MAX_TOKENS)]
Dollars = Annotated[Decimal, Field(gt=0, le=MAX_USD, decimal_places=6)]
ModelName = Annotated[str, Field(max_length=200), AfterValidator(_model_name)]
Text = Annotated[str, Field(max_length=4000), AfterValidator(_filled)]
_LIST = Field(max_length=MAX_LIST_ITEMS)
Commands = Annotated[tuple[Text, ...], _LIST, BeforeValidator(_as_list)]
Paths = Annotated[
    tuple[Annotated[Text, AfterValidator(_inside_the_project)], ...],
    _LIST,
    BeforeValidator(_as_list),
]
Patterns = Annotated[
    tuple[Annotated[Text, AfterValidator(_searchable)], ...], _LIST, BeforeValidator(_as_list)
]
Hosts = Annotated[
    tuple[Annotated[Text, AfterValidator(_host)], ...], _LIST, BeforeValidator(_as_list)
]
WebHosts = Annotated[
    tuple[Annotated[Text, AfterValidator(_web_host)], ...], _LIST, BeforeValidator(_as_list)
]
UrlPath = Annotated[str, Field(max_length=1000), AfterValidator(_on_the_app)]
CheckSets = Annotated[
    Mapping[str, Commands], BeforeValidator(_as_named_sets), AfterValidator(MappingProxyType)
]


@dataclass(frozen=True)
class Budget:
    tokens_per_run: Tokens = 5_000_000
    usd_per_run: Dollars | None = None
    tokens_per_day: Tokens = 50_000_000
    usd_per_day: Dollars | None = None


@dataclass(frozen=True)
class PreviewSettings:
    command: Text
    path: UrlPath = "/"
    paths: Annotated[tuple[UrlPath, ...], Field(max_length=10), BeforeValidator(_as_list)] = ()
    port: Annotated[int, Field(ge=1024, le=65535)] | None = None
    timeout_seconds: Annotated[int, Field(gt=0, le=600)] = 60
    screenshot: bool = True


@dataclass(frozen=True)
class SandboxPolicy:
    shell_enabled: bool = True
    network_enabled: bool = False
    allowed_hosts: Hosts = ()
    require_approval_for_all_shell: bool = False
    # A switch of its own, so that adding one pattern never drops the built-in list by accident.
    built_in_patterns: bool = True
    destructive_command_patterns: Patterns = ()
    redact_pii: bool = True
    max_output_bytes: Annotated[int, Field(ge=1024, le=64 * 2**20)] = 4 * 2**20

    def approval_reason(self, command: str, confinement: Confinement | None = None) -> str | None:
        """Why a person must approve this command of an agent's, or None if nobody needs to."""
        # The shell joins continued lines before it runs them, so the patterns see them joined too.
        joined = command.replace("\\\n", "")
        built_in = [*BUILT_IN_PATTERNS] if self.built_in_patterns else []
        if built_in and confinement and removes_only_within(confinement, joined):
            built_in.remove(RECURSIVE_REMOVAL)
        # All of them, since an approval can be remembered for the reason that it was asked with.
        if effects := [
            BUILT_IN_PATTERNS.get(pattern, f"matches the project's pattern {pattern}")
            for pattern in (*built_in, *self.destructive_command_patterns)
            if occurs(pattern, joined)
        ]:
            return f"This command {' and '.join(effects)}."
        if self.require_approval_for_all_shell:
            return "This project asks for approval of every command."
        return None


@dataclass(frozen=True)
class WebPolicy:
    """What agents may fetch and browse. No entry opens a private address."""

    hosts: WebHosts = ()
    any_public_host: bool = False

    @property
    def is_on(self) -> bool:
        return bool(self.hosts) or self.any_public_host

    def covers(self, host: Host) -> bool:
        is_named = any(Host.parse(each).covers(host) for each in self.hosts)
        return is_named or (self.any_public_host and host.port in WEB_PORTS)


@dataclass(frozen=True)
class TriageRules:
    """What a failed check's output means. The first kind with a matching pattern counts."""

    change: Patterns = ()
    environment: Patterns = ()
    flaky: Patterns = ()


@dataclass(frozen=True)
class ProjectSettings:
    setup: Commands = ()
    copy: Paths = ()
    checks: CheckSets = field(default_factory=lambda: MappingProxyType({}))
    preview: Annotated[PreviewSettings | None, BeforeValidator(_as_preview)] = None
    triage: TriageRules = TriageRules()
    run_records: bool = False
    command_timeout_seconds: Annotated[int, Field(gt=0, le=1800)] = 600
    max_turns: Annotated[int, Field(gt=0, le=1000)] = 80
    max_stalled_turns: Annotated[int, Field(gt=1, le=1000)] = 10
    fallback_model: ModelName | None = None
    budget: Budget = Budget()
    sandbox: SandboxPolicy = SandboxPolicy()
    web: WebPolicy = WebPolicy()

    @property
    def default_checks(self) -> tuple[str, ...]:
        return self.checks.get(DEFAULT_CHECKS, ())

    def check_set(self, name: str) -> tuple[str, ...] | None:
        """The commands of a set, in any letter case; None if there is no such set."""
        if name.casefold() in ("", DEFAULT_CHECKS):
            return self.default_checks
        folded = {each.casefold(): commands for each, commands in self.checks.items()}
        return self.checks.get(name, folded.get(name.casefold()))
