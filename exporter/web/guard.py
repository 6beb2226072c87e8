"""Keep the policy in step with its files, without ever lowering the protection."""

from __future__ import annotations

import logging
import threading
from dataclasses import replace
from pathlib import Path

from exporter.errors import UsageError
from exporter.web.policy import Contents, Policy, read_policy

log = logging.getLogger(__name__)


class Guard:
    """Raises UsageError if the file is broken at the start."""

    def __init__(self, path: Path | None) -> None:
        self.fault = ""  # why the files, as they are now, are not in force
        self._path, self._contents = path, Contents()
        self._policy = self._good = read_policy(path, self._contents) if path else Policy()
        self._good_contents = self._contents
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
            # The edit may have been meant to add the first password. A certificate half renewed is no such edit.
            close = not self._good.authenticates and contents[path] != self._good_contents.get(path)
            self._policy, self.fault = replace(self._good, closed=close), str(error)
            outcome = "every request is refused for now" if close else "the old web configuration stays in force"
            log.error("%s: %s", outcome, error)
        else:
            self._policy = self._good = policy
            self._good_contents, self.fault = contents, ""
            log.info("web configuration reloaded: %s", policy)
        self._contents = contents
