"""An allowed host, in the settings: `example.com`, `*.example.com` or `example.com:8443`."""

import re
from dataclasses import dataclass
from ipaddress import IPv6Address
from typing import Self

WEB_PORTS = (80, 443)
_NAME = r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*"
_ENTRY = re.compile(rf"(\*\.)?({_NAME}|\[[0-9a-f:.]+\])\.?(?::([0-9]{{1,5}}))?")


@dataclass(frozen=True)
class Host:
    name: str
    port: int | None = None
    is_wildcard: bool = False

    @classmethod
    def parse(cls, text: str, switch: str = "network_enabled") -> Self:
        """Raises ``ValueError``, with the remedy."""
        match = _ENTRY.fullmatch(text.lower()) if text.isascii() and len(text) < 270 else None
        if not match:
            raise ValueError(
                "write a host in ASCII, with no https:// or path, such as example.com, "
                f'"*.example.com" or example.com:8443. For every host, turn on {switch}'
            )
        wildcard, name, port = match.groups()
        if port and not 0 < int(port) < 65536:
            raise ValueError("write a port from 1 to 65535")
        if wildcard and not re.search(r"\.[a-z][\w-]*$", name):
            raise ValueError('a wildcard needs a whole domain after it, such as "*.example.com"')
        if name.startswith("["):
            name = f"[{IPv6Address(name[1:-1])}]"
        return cls(name, int(port) if port else None, bool(wildcard))

    def __str__(self) -> str:
        return f"{'*.' * self.is_wildcard}{self.name}{f':{self.port}' if self.port else ''}"

    def covers(self, other: "Host") -> bool:
        is_named = (
            other.name.endswith(f".{self.name}") if self.is_wildcard else other.name == self.name
        )
        return is_named and other.port in ([self.port] if self.port else WEB_PORTS)
