"""Hosts that are in the checkpoint, but under no PATH now. Their folders may come back."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from exporter.follow.checkpoint import to_json
from exporter.hosts.places import HostKey


class AbsentHosts:
    def __init__(self, states: dict[HostKey, dict[str, Any]]) -> None:
        self._states = states

    def keep(self, host: HostKey, state: dict[str, Any]) -> None:
        self._states[host] = state

    def take(self, host: HostKey) -> dict[str, Any]:
        """Return the state of a host that has turned up, which is empty if it is a new one."""
        return self._states.pop(host, {"host": host.name, "installation": host.installation})

    def saved(self) -> list[str]:
        return [to_json(state) for state in self._states.values()]

    def expire(self, now: float, expiry: float) -> bool:
        """Forget those that have been away for too long. Return whether anything changed."""
        changed = False
        for host, state in list(self._states.items()):
            if not state.get("missing_since"):
                state["missing_since"], changed = now, True
            elif now - state["missing_since"] > expiry:
                del self._states[host]
                changed = True
        return changed

    def lost_from(self, paths: set[Path]) -> list[HostKey]:
        """Return those that had a folder of their own in one of these."""
        return [
            host
            for host, state in self._states.items()
            if any(Path(each.get("folder", "")).parent in paths for each in state.get("logs", {}).values())
        ]
