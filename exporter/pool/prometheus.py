"""Prometheus's HTTP API, with its errors and warnings, and the way to the machine that it runs on."""

from __future__ import annotations

import ipaddress
import json
import socket
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlencode, urlsplit

from exporter.parse.secrets import printable
from exporter.pool.client import Answer, Failure, Round
from exporter.pool.httpconfig import HttpConfig

NOT_PROMETHEUS = "does not answer as Prometheus does; check the URL"
_SECONDS = 4.0
_MOST_BYTES = 256 << 20  # The list of targets can hold those of every job.
_LONGEST_TEXT = 300


def route(name: str, **parameters: str) -> str:
    return f"/api/v1/{name}?{urlencode(parameters)}"


class Prometheus:
    def __init__(self, url: str, config: HttpConfig) -> None:
        self.url, self._config = url.rstrip("/"), config
        self.warnings: list[str] = []  # Its replies so far came with these.
        self._is_at_our_address = True

    def ask(self, *routes: str) -> list[Any]:
        """The data of each reply. Raises Failure."""
        requests = Round(self._config, _SECONDS, _MOST_BYTES)
        replies = [_reply(each) for each in requests.fetch([self.url + each for each in routes]).values()]
        self._is_at_our_address &= requests.has_stayed_local
        self.warnings += [_short(text) for each in replies for text in each.get("warnings") or ()]
        return [each["data"] for each in replies]

    def from_here(self, scrape_url: str, global_url: str) -> str:
        """The address under which we reach a target, since `localhost` means Prometheus's machine and not ours."""
        address = urlsplit(scrape_url)
        if not _means_itself(address.hostname or ""):
            return scrape_url
        given, its_name = urlsplit(self.url).hostname or "", urlsplit(global_url).hostname or ""
        if not its_name or _means_itself(its_name) or not self._tells_its_name:
            its_name = ""
        # A tunnel or a container's port is at our address too, but leads to a machine with another name.
        if self._is_at_our_address and (not its_name or _short_name(its_name) == _short_name(socket.gethostname())):
            return scrape_url
        # Its own name may not resolve here, while the one that we were given does.
        host = its_name if _means_itself(given) and its_name else given
        netloc = (f"[{host}]" if ":" in host else host) + (f":{address.port}" if address.port else "")
        return address._replace(netloc=netloc).geturl()

    @cached_property
    def _tells_its_name(self) -> bool:
        """`globalUrl` has the name of its machine, unless it was given an external URL."""
        with suppress(Failure):  # A proxy may keep this route closed.
            return bool(self.ask(route("status/flags"))[0].get("web.external-url") == "")
        return False


def _reply(answer: Answer | Failure) -> dict[str, Any]:
    try:
        reply = json.loads(answer.body)
    except (ValueError, RecursionError):
        reply = None
    if isinstance(reply, dict) and (error := reply.get("error")):
        raise Failure(f"{answer if isinstance(answer, Failure) else 'answered with an error'}: {_short(error)}")
    if isinstance(answer, Failure):
        raise answer
    if not isinstance(reply, dict) or "data" not in reply:
        raise Failure(NOT_PROMETHEUS)
    return reply


def _short(said: object) -> str:
    text = str(said).strip()
    return printable(text[:_LONGEST_TEXT]) + "..." * (len(text) > _LONGEST_TEXT)


def _means_itself(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return not host or "localhost" in (host.partition(".")[0], host.rstrip(".").rpartition(".")[2])
    return address.is_loopback or address.is_unspecified


def _short_name(host: str) -> str:
    return host.lower().partition(".")[0]
