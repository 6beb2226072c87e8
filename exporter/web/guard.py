"""Keep the policy in step with its files, without ever lowering the protection."""

from __future__ import annotations

import logging
import re
import threading
from dataclasses import replace
from pathlib import Path

from exporter.errors import UsageError
from exporter.web.policy import Contents, Policy, read_policy

_COMMENT = re.compile(rb"(?<!\S)#.*")
log = logging.getLogger(__name__)


class Guard:
    """Raises UsageError if the file is broken at the start."""

    def __init__(self, path: Path | None) -> None:
        self.fault = ""  # why the files, as they are now, are not in force
        self._path, self._contents = path, Contents()
        self._policy = self._good = read_policy(path, self._contents) if path else Policy()
        self._good_contents, self._good_folder = self._contents, path.parent if path else Path()
        self._lock = threading.Lock()

    def policy(self) -> Policy:
        with self._lock:
            if self._path and self._contents.changed():
                self._renew(self._path)
            return self._policy

    def move_to(self, path: Path | None) -> None:
        """For a reload of the settings. Raises UsageError unless the file is in force afterwards."""
        if path is None and self._path:
            raise UsageError("web.config_file is gone from the configuration; restart the exporter if you mean that")
        with self._lock:
            if path and (path != self._path or self._contents.changed()):
                self._path = path
                self._renew(path)
        if self.fault:
            raise UsageError(self.fault)

    def _renew(self, path: Path) -> None:
        contents = Contents()
        try:
            policy = read_policy(path, contents)
            # A file that is being written is often valid, and lacks its end.
            if lost := [name for name in self._good.protections if name not in policy.protections]:
                raise UsageError(
                    f"{path} no longer asks for {' or '.join(lost)}; restart the exporter if you mean that"
                )
        except UsageError as error:
            self._policy, self.fault = self._while_broken(path, contents), str(error)
            stays = "the old web configuration stays in force for the clients that the file still lists"
            log.error("%s: %s", "every request is refused for now" if self._policy.closed else stays, error)
        else:
            self._policy = self._good = policy
            self._good_contents, self._good_folder, self.fault = contents, path.parent, ""
            log.info("web configuration reloaded: %s", policy)
        self._contents = contents

    def _while_broken(self, path: Path, contents: Contents) -> Policy:
        """The last good policy, without any client that the edit may have been meant to shut out."""
        policy, closed = self._good, replace(self._good, closed=True)
        if policy.tls and policy.tls.needs_certificate:
            authority = self._good_folder / policy.tls.authority
            if contents.read(authority) != self._good_contents[authority]:
                return closed
        text = contents[path]
        if text == self._good_contents.get(path):  # A certificate is half renewed.
            return policy
        if not policy.authenticates or isinstance(text, str):
            return closed
        text = _COMMENT.sub(b"", text)
        if policy.tls and policy.tls.needs_certificate:
            if not (tls := policy.tls.still_in(text)):
                return closed
            policy = replace(policy, tls=tls)
        if policy.passwords:
            if not (passwords := policy.passwords.still_in(text)):
                return closed
            policy = replace(policy, passwords=passwords)
        return policy
