"""The section `tls_server_config` of the web configuration."""

from __future__ import annotations

import ipaddress
import re
import ssl
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from exporter.records import dataclass
from exporter.yamlfile import Node

Files = Callable[[Node], tuple[Path, bytes]]  # reads the file that a key names

_KEYS = (
    *("cert_file", "key_file", "client_ca_file", "client_auth_type", "client_allowed_sans"),
    *("min_version", "max_version", "cipher_suites", "prefer_server_cipher_suites"),
)
_UNSUPPORTED = {
    "cert": "put it in a file, and use cert_file",
    "key": "put it in a file, and use key_file",
    "client_ca": "put it in a file, and use client_ca_file",
    "curve_preferences": "remove it, and OpenSSL's curves are used",
}
_REQUIRED = "RequireAndVerifyClientCert"
_CLIENT_AUTH = {
    "NoClientCert": ssl.CERT_NONE,
    "VerifyClientCertIfGiven": ssl.CERT_OPTIONAL,
    _REQUIRED: ssl.CERT_REQUIRED,
}
_UNVERIFIED = ("RequestClientCert", "RequireAnyClientCert", "RequireClientCert")
_VERSIONS = {"TLS12": ssl.TLSVersion.TLSv1_2, "TLS13": ssl.TLSVersion.TLSv1_3}
# Go's names, and OpenSSL's. The suites of TLS 1.3 may be listed, and are always on, as in Go.
_CIPHERS = {
    f"TLS_ECDHE_{key}_WITH_{theirs}": f"ECDHE-{key}-{ours}"
    for key in ("ECDSA", "RSA")
    for theirs, ours in (
        ("AES_128_GCM_SHA256", "AES128-GCM-SHA256"),
        ("AES_256_GCM_SHA384", "AES256-GCM-SHA384"),
        ("CHACHA20_POLY1305_SHA256", "CHACHA20-POLY1305"),
        ("AES_128_CBC_SHA", "AES128-SHA"),
        ("AES_256_CBC_SHA", "AES256-SHA"),
    )
} | dict.fromkeys(("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"), "")


@dataclass(frozen=True)
class Tls:
    context: ssl.SSLContext
    allowed_names: frozenset[str]
    authority: str = ""  # This is `client_ca_file`, as it was written.

    @property
    def needs_certificate(self) -> bool:
        return self.context.verify_mode == ssl.CERT_REQUIRED

    def allows(self, certificate: dict[str, Any]) -> bool:
        """`certificate` is a client's verified one, or empty."""
        names = {_normal(name) for _, name in certificate.get("subjectAltName", ()) if isinstance(name, str)}
        return not self.allowed_names or bool(names & self.allowed_names)

    def still_in(self, text: bytes) -> Tls | None:
        """This with only the clients that the text still admits, or None if it may admit none of them."""
        written = text.decode(errors="replace")
        names = self.allowed_names & set(map(_normal, re.findall(r"""[^\s,"'\[\]{}]+""", written)))
        has_authority = re.search(rf"""[\s"']{re.escape(self.authority)}(?![^\s,"'}}])""", written)
        is_by_name = self.allowed_names or "client_allowed_sans" in written
        return replace(self, allowed_names=names) if has_authority and (names or not is_by_name) else None


def read_tls(section: Node, files: Files) -> Tls | None:
    for key, node in section.mapping().items():
        if key in _UNSUPPORTED:
            raise node.error(f"{key} is not supported; {_UNSUPPORTED[key]}")
    if not section.mapping(_KEYS):
        return None
    keys = section.mapping(required=("cert_file", "key_file"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.options |= ssl.OP_NO_RENEGOTIATION
    _set_protocol(context, keys)
    _load_certificate(context, keys["cert_file"], keys["key_file"], files)
    _set_client_auth(context, keys, files)
    names = keys["client_allowed_sans"].texts() if "client_allowed_sans" in keys else ()
    if "client_allowed_sans" in keys and not (names and context.verify_mode == ssl.CERT_REQUIRED):
        raise keys["client_allowed_sans"].error(f"client_allowed_sans needs a name, and client_auth_type: {_REQUIRED}")
    authority = keys["client_ca_file"].text() if "client_ca_file" in keys else ""
    return Tls(context, frozenset(map(_normal, names)), authority)


def _normal(name: str) -> str:
    try:
        return str(ipaddress.ip_address(name.strip()))
    except ValueError:
        return name


def _set_protocol(context: ssl.SSLContext, keys: dict[str, Node]) -> None:
    least, most = _version(keys.get("min_version"), "TLS12"), _version(keys.get("max_version"), "TLS13")
    if least > most:
        raise keys["min_version"].error("min_version is above max_version; swap them")
    context.minimum_version, context.maximum_version = least, most
    if suites := keys["cipher_suites"].items() if "cipher_suites" in keys else []:
        if names := ":".join(filter(None, (_CIPHERS[suite.choice(_CIPHERS)] for suite in suites))):
            context.set_ciphers(names)
        elif most == ssl.TLSVersion.TLSv1_3:
            context.minimum_version = most
        else:
            raise keys["cipher_suites"].error("cipher_suites has none for TLS12; add one, or remove max_version")
    if "prefer_server_cipher_suites" in keys and not keys["prefer_server_cipher_suites"].boolean():
        context.options &= ~ssl.OP_CIPHER_SERVER_PREFERENCE


def _version(node: Node | None, default: str) -> ssl.TLSVersion:
    if node and node.text() in ("TLS10", "TLS11"):
        raise node.error(f"{node.name}: {node.text()} is not supported; use TLS12 or TLS13")
    return _VERSIONS[node.choice(_VERSIONS) if node else default]


def _load_certificate(context: ssl.SSLContext, cert: Node, key: Node, files: Files) -> None:
    def refuse_passphrase() -> NoReturn:  # OpenSSL would ask at the terminal
        raise key.error(f"{key_path} has a passphrase; remove it with `openssl pkey`")

    (cert_path, cert_data), (key_path, key_data) = files(cert), files(key)
    if b"CERTIFICATE-----" not in cert_data:
        raise cert.error(f"{cert_path} holds no certificate; give one in PEM format")
    if b"PRIVATE KEY-----" not in key_data:
        raise key.error(f"{key_path} holds no private key; give one in PEM format")
    try:
        context.load_cert_chain(cert_path, key_path, refuse_passphrase)
    except OSError as error:
        reason = (getattr(error, "reason", None) or "not valid PEM").lower().replace("_", " ")
        raise cert.error(
            f"cannot use {cert_path} with {key_path} ({reason}); give a certificate and its own key"
        ) from None


def _set_client_auth(context: ssl.SSLContext, keys: dict[str, Node], files: Files) -> None:
    kind, authority = keys.get("client_auth_type"), keys.get("client_ca_file")
    if kind and kind.text() in _UNVERIFIED:
        raise kind.error(f"client_auth_type {kind.text()} is not supported, as it verifies nothing; use {_REQUIRED}")
    context.verify_mode = _CLIENT_AUTH[kind.choice(_CLIENT_AUTH)] if kind else ssl.CERT_NONE
    if authority is None:
        if kind and context.verify_mode != ssl.CERT_NONE:
            raise kind.error("client_auth_type needs client_ca_file, the authority that signs the clients; add it")
        return
    if context.verify_mode == ssl.CERT_NONE:
        raise authority.error(f"client_ca_file alone checks nobody; add client_auth_type: {_REQUIRED}")
    path, _ = files(authority)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # an intermediate authority is enough, as in Go
    try:
        context.load_verify_locations(path)
    except OSError:
        raise authority.error(f"{path} holds no certificate; give one in PEM format") from None
