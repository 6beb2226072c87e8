"""The client's TLS and credentials, in the format of Prometheus's `http_config`, as promtool and amtool take it."""

from __future__ import annotations

import base64
import re
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, NoReturn

from exporter.config.file import read_yaml
from exporter.config.settings import PoolSettings
from exporter.yamlfile import Node

_CREDENTIALS = ("basic_auth", "authorization", "bearer_token", "bearer_token_file")
_NEVER = {"follow_redirects": "no redirect is followed", "enable_http2": "only HTTP/1.1 is spoken"}
_UNSUPPORTED = ("oauth2", "proxy_url", "proxy_from_environment", "no_proxy", "proxy_connect_header")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = ("accept-encoding", "connection", "content-length", "host", "transfer-encoding", "user-agent")
_TLS_KEYS = (
    "ca",
    "ca_file",
    "cert_file",
    "key_file",
    "server_name",
    "insecure_skip_verify",
    "min_version",
    "max_version",
)
_VERSIONS = {"TLS12": ssl.TLSVersion.TLSv1_2, "TLS13": ssl.TLSVersion.TLSv1_3}


@dataclass(frozen=True, repr=False)  # This is the library's, since ours would print the secrets.
class HttpConfig:
    authorization: str = ""
    tls: ssl.SSLContext | None = None
    server_name: str = ""
    headers: tuple[tuple[str, str], ...] = ()

    @cached_property
    def context(self) -> ssl.SSLContext:
        return self.tls or ssl.create_default_context()


class Clients(NamedTuple):
    of_exporters: HttpConfig
    of_prometheus: HttpConfig

    @classmethod
    def read(cls, settings: PoolSettings) -> Clients:
        """Prometheus knows the exporters' password anyway, so one file can serve both."""
        of_exporters, own = read_http_config(settings.http_config_file), settings.prometheus_http_config_file
        return cls(of_exporters, read_http_config(own) if own else of_exporters)


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def read_http_config(path: Path | None) -> HttpConfig:
    """Raises UsageError. A relative path in the file starts at the file's own folder."""
    if path is None:
        return HttpConfig()
    known = (*_CREDENTIALS, "tls_config", "http_headers", *_NEVER, *_UNSUPPORTED)
    keys = read_yaml(path, "HTTP configuration").mapping(known)
    for name, node in keys.items():
        if name in _UNSUPPORTED:
            raise node.error(f"{name} is not supported; remove it")
        if name in _NEVER and node.boolean():
            raise node.error(f"{name} cannot be true, since {_NEVER[name]}; remove it")
    if (given := [keys[name] for name in _CREDENTIALS if name in keys])[1:]:
        raise given[1].error(f"{given[0].name} and {given[1].name} exclude each other; remove one")
    tls = keys["tls_config"].mapping(_TLS_KEYS) if "tls_config" in keys else {}
    server_name = tls["server_name"].text() if "server_name" in tls else ""
    headers = tuple(_headers(keys["http_headers"])) if "http_headers" in keys else ()
    return HttpConfig(_authorization(keys), _context(tls) if tls else None, server_name, headers)


def _headers(headers: Node) -> Iterator[tuple[str, str]]:
    """No error quotes a value, or a word that may be a misplaced one."""
    for name, node in headers.mapping().items():
        if not _HEADER_NAME.fullmatch(name):
            raise node.error("a header's name cannot hold spaces, colons or the like")
        if name.lower() == "authorization":
            raise node.error(f"{name} cannot be in http_headers; use authorization or basic_auth")
        if name.lower() in _OWN_HEADERS:
            raise node.error(f"{name} cannot be in http_headers, since it belongs to the connection; remove it")
        lists = node.mapping() if node.is_mapping else {}
        if not lists or lists.keys() - {"values", "secrets", "files"}:
            raise node.error(f"{name} takes the keys values, secrets and files, as in {{values: [text]}}")
        for kind, items in lists.items():
            for item in items.items():
                value = _read(item, "file") if kind == "files" else item.text().strip()
                if not value.isprintable():
                    raise item.error(f"each value of {name} must be one line of text")
                yield name, value


def _authorization(keys: dict[str, Node]) -> str:
    if node := keys.get("basic_auth"):
        own = node.mapping(("username", "username_file", "password", "password_file"))
        if not (user := _value(own, "username")):
            raise node.error("basic_auth needs a username")
        return basic(user, _value(own, "password"))
    scheme, credentials = "Bearer", _value(keys, "bearer_token")
    if node := keys.get("authorization"):
        own = node.mapping(("type", "credentials", "credentials_file"))
        scheme, credentials = own["type"].text() if "type" in own else scheme, _value(own, "credentials")
        if not credentials:
            raise node.error("authorization needs credentials or credentials_file")
    header = f"{scheme} {credentials}" if credentials else ""
    if not (header.isascii() and header.isprintable()):
        raise next(keys[name] for name in _CREDENTIALS if name in keys).error(
            "the token must be one line of ASCII text"
        )
    return header


def _value(keys: dict[str, Node], name: str) -> str:
    """The value of `name`, or what `name_file` holds."""
    if node := keys.get(f"{name}_file"):
        if name in keys:
            raise node.error(f"{name} and {name}_file exclude each other; remove one")
        return _read(node, node.name)
    return keys[name].text() if name in keys else ""


def _read(node: Node, what: str) -> str:
    try:
        return _file(node).read_text(encoding="utf-8-sig", errors="replace").strip()
    except (OSError, ValueError) as error:
        raise node.error(f"cannot read the {what} {_file(node)}: {_cause(error)}") from None


def _context(keys: dict[str, Node]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cadata=_value(keys, "ca") or None)
    except (ssl.SSLError, TypeError, ValueError):
        raise (keys.get("ca_file") or keys["ca"]).error("the CA is no certificate in PEM form") from None
    # Go accepts a private CA that lacks extensions which newer Pythons insist on.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if ("cert_file" in keys) != ("key_file" in keys):
        raise (keys.get("cert_file") or keys["key_file"]).error("cert_file and key_file go together; give both")
    if node := keys.get("cert_file"):

        def no_passphrase() -> NoReturn:
            raise ValueError("the key has a passphrase")

        try:
            context.load_cert_chain(_file(node), _file(keys["key_file"]), no_passphrase)
        except (OSError, ValueError) as error:
            raise node.error(f"cannot use cert_file and key_file: {_cause(error)}") from None
    if "insecure_skip_verify" in keys and keys["insecure_skip_verify"].boolean():
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if node := keys.get("min_version"):
        context.minimum_version = _VERSIONS[node.choice(_VERSIONS)]
    if node := keys.get("max_version"):
        context.maximum_version = _VERSIONS[node.choice(_VERSIONS)]
    return context


def _file(node: Node) -> Path:
    return Path(node.file).parent / node.text()


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
