"""Basic auth against bcrypt hashes."""

from __future__ import annotations

import base64
import copy
import hmac
import os
import re
from collections import deque

from exporter.web.limits import ShortQueue
from exporter.yamlfile import Node

_HASH = re.compile(r"\$2[aby]\$(?:0[4-9]|[12]\d|3[01])\$[./A-Za-z0-9]{53}")
_MOST_BYTES = 72  # bcrypt's own limit


class Passwords:
    def __init__(self, users: dict[str, Node]) -> None:
        for name, node in users.items():
            if ":" in name:
                raise node.error("a user name cannot hold ':'; write `NAME: HASH`, with a space")
            if not _HASH.fullmatch(node.text()):  # not quoted: it may be the password itself
                raise node.error(f"the password of {name!r} is not a bcrypt hash; make one with `htpasswd -nBC 10 ''`")
        self._hashes = {name.encode(): node.text().encode() for name, node in users.items()}
        # Hashing takes tens of milliseconds, so verdicts are kept. Wrong guesses cannot push out a right one.
        self._key = os.urandom(32)
        self._right: dict[bytes, bytes] = {}
        self._wrong: deque[bytes] = deque(maxlen=100)
        self._queue = ShortQueue()

    def __len__(self) -> int:
        return len(self._hashes)

    def still_in(self, text: bytes) -> Passwords:
        """The users whom the text still lists with the same hash."""
        kept = copy.copy(self)
        kept._hashes = {
            name: hashed
            for name, hashed in self._hashes.items()
            if re.search(rb"""(?<![^\s{,"'])%b["']?\s*:\s*["']?%b""" % (re.escape(name), re.escape(hashed)), text)
        }
        kept._right = {name: digest for name, digest in self._right.copy().items() if name in kept._hashes}
        kept._wrong = self._wrong.copy()
        return kept

    def accept(self, authorization: str) -> bool:
        """Raises Busy if too many passwords wait to be hashed."""
        scheme, _, encoded = authorization.partition(" ")
        try:
            credentials = base64.b64decode(encoded.strip(), validate=True)
        except ValueError:
            return False
        user, colon, password = credentials.partition(b":")
        if scheme.lower() != "basic" or not colon or len(password) > _MOST_BYTES or b"\0" in password:
            return False
        digest = hmac.digest(self._key, credentials, "sha256")
        if not self._is_known(user, digest):
            with self._queue.turn():
                if not self._is_known(user, digest):
                    self._judge(user, password, digest)
        return self._right.get(user) == digest

    def _is_known(self, user: bytes, digest: bytes) -> bool:
        return self._right.get(user) == digest or digest in self._wrong

    def _judge(self, user: bytes, password: bytes, digest: bytes) -> None:
        import bcrypt

        # An unknown user costs as much as a known one, so that the delay does not tell which exist.
        hashed = self._hashes.get(user) or next(iter(self._hashes.values()))
        try:
            matches = bcrypt.checkpw(password, hashed)
        except ValueError:  # a salt that bcrypt cannot decode
            matches = False
        if matches and user in self._hashes:
            self._right[user] = digest
        else:
            self._wrong.append(digest)
