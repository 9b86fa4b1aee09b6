# SPDX-License-Identifier: GPL-3.0-or-later
"""Which servers are reached without a proxy, by the rules that kubectl has from Go."""

from __future__ import annotations

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

_HOST_AND_PORT = re.compile(r"(\[.*\]|[^:]*):([^:]*)")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def is_listed(url: str, no_proxy: str) -> bool:
    parts = urlsplit(url)
    port = str(parts.port or (443 if parts.scheme == "https" else 80))
    return any(_matches(entry.strip(), parts.hostname or "", port) for entry in no_proxy.lower().split(","))


def _matches(entry: str, host: str, port: str) -> bool:
    address = _address(host)
    if entry == "*":
        return True
    if "/" in entry:
        with suppress(ValueError):
            return address is not None and address in ip_network(entry, strict=False)
        return False
    if split := _HOST_AND_PORT.fullmatch(entry):
        if split[2] not in ("", port):
            return False
        entry = split[1].strip("[]")
    if address or not entry:
        return address is not None and address == _address(entry)
    if entry.startswith((".", "*.")):
        return _ascii(host).endswith("." + _ascii(entry.partition(".")[2]))
    return f".{_ascii(host)}".endswith("." + _ascii(entry))


def _address(text: str) -> IPv4Address | IPv6Address | None:
    with suppress(ValueError):
        address = ip_address(text)
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _ascii(name: str) -> str:
    with suppress(UnicodeError):
        return name.encode("idna").decode()
    return name
