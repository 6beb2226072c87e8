"""Who may ask, and how: the file of --web.config.file, in the format of Prometheus's exporter-toolkit."""

from __future__ import annotations

from pathlib import Path

from exporter import durations, yamlfile
from exporter.errors import UsageError
from exporter.records import dataclass
from exporter.web.limits import RateLimit
from exporter.web.passwords import Passwords
from exporter.web.tls import Tls, read_tls
from exporter.yamlfile import Node

_SECTIONS = ("tls_server_config", "http_server_config", "basic_auth_users", "rate_limit")
_HEADERS = {  # with their only values, where they are limited
    "Content-Security-Policy": (),
    "Strict-Transport-Security": (),
    "X-XSS-Protection": (),
    "X-Frame-Options": ("deny", "sameorigin"),
    "X-Content-Type-Options": ("nosniff",),
}


@dataclass(frozen=True)
class Policy:
    tls: Tls | None = None
    passwords: Passwords | None = None
    headers: tuple[tuple[str, str], ...] = ()
    rate_limit: RateLimit | None = None
    closed: bool = False  # nobody is served

    @property
    def authenticates(self) -> bool:
        return bool(self.passwords or (self.tls and self.tls.needs_certificate))

    @property
    def protections(self) -> list[str]:
        present = {
            "TLS": self.tls,
            "client certificates": self.tls and self.tls.needs_certificate,
            "allowed names": self.tls and self.tls.allowed_names,
            "basic auth": self.passwords,
        }
        return [name for name, there in present.items() if there]

    def __str__(self) -> str:
        return ", ".join(self.protections) or "no TLS and no authentication"


class Contents(dict[Path, bytes | str]):
    """What each file held when a policy was made from it, or why it could not be read."""

    def read(self, path: Path) -> bytes | str:
        try:
            with path.open("rb") as file:
                self[path] = file.read(yamlfile.MAX_BYTES + 1)
        except OSError as error:
            self[path] = f"{error.strerror}; check the path and its permissions"
        return self[path]

    def changed(self) -> bool:
        """By content, since file times are coarse and a renewal may keep them."""
        return any(Contents().read(path) != content for path, content in self.items())


def read_policy(path: Path, contents: Contents) -> Policy:
    """Raises UsageError. Either way `contents` gains each file that was needed."""

    def named_file(node: Node) -> tuple[Path, bytes]:
        if "\0" in node.text() or "-----BEGIN" in node.text():
            raise node.error(f"{node.name} is not a path")
        file = path.parent / node.text()
        if isinstance(content := contents.read(file), str):
            raise node.error(f"cannot read the {node.name} {file}: {content}")
        return file, content

    if isinstance(text := contents.read(path), str):
        raise UsageError(f"cannot read the web configuration {path}: {text}")
    sections = yamlfile.load(text, str(path)).mapping(_SECTIONS)
    if not any(section.mapping() for section in sections.values()):
        raise UsageError(f"{path} sets nothing; add tls_server_config or basic_auth_users, or do without the file")
    tls, http, users, rate = map(sections.get, _SECTIONS)
    return Policy(
        read_tls(tls, named_file) if tls else None,
        Passwords(users.mapping()) if users and users.mapping() else None,
        _headers(http) if http else (),
        _rate_limit(rate) if rate and rate.mapping() else None,
    )


def _headers(section: Node) -> tuple[tuple[str, str], ...]:
    keys = section.mapping(("headers", "http2"))
    if "http2" in keys and keys["http2"].boolean():
        raise keys["http2"].error("http2 is not supported; set it to false, and Prometheus uses HTTP/1.1")
    headers = []
    for name, node in keys["headers"].mapping(_HEADERS).items() if "headers" in keys else ():
        value = node.text().strip()
        if _HEADERS[name] and value.lower() not in _HEADERS[name]:
            raise node.error(f"{name} cannot be {value!r}; use {' or '.join(_HEADERS[name])}")
        if not (value.isascii() and value.isprintable()):
            raise node.error(f"{name} must be one line of ASCII text")
        headers.append((name, value))
    return tuple(headers)


def _rate_limit(section: Node) -> RateLimit:
    keys = section.mapping(("interval", "burst"), required=("interval", "burst"))
    try:
        seconds = durations.seconds(keys["interval"].text())
    except ValueError as error:
        raise keys["interval"].error(f"interval: {error}") from None
    return RateLimit(seconds, keys["burst"].integer(1))
