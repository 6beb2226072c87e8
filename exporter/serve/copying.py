"""Whether a host's logs, which nobody has declared to be copies, behave like copies or like a daemon's own files."""

from __future__ import annotations

from exporter.follow.discovery import Entry
from exporter.follow.system import touched_at
from exporter.serve.stamps import NFS_DELAY, is_of_zones


class Arrivals:
    """How one log's lines and touches arrive."""

    def __init__(self) -> None:
        self.in_bursts = False  # Lines have come that were written long before they could be seen.
        self.beat = (0.0, 0.0)  # These are the last two touches, if nothing was written between them.
        self._entry: Entry | None = None
        self._looked_at = self._all_read_at = 0.0
        self._late = 0.0

    def look(self, entry: Entry | None, now: float, *, is_read: bool) -> None:
        """`entry` is the current file. `is_read` says that all has been read that the last look had found."""
        before, self._entry = self._entry, entry
        if is_read:
            self._all_read_at = self._looked_at
        self._looked_at = now
        if not (entry and before):
            self.lose_sight(now if entry else 0.0)
        elif (entry.status.st_size, entry.file_id) != (before.status.st_size, before.file_id):
            self.beat = (0.0, 0.0)
        elif touched_at(entry.status) != touched_at(before.status):
            self.beat = (touched_at(before.status), touched_at(entry.status))

    def lose_sight(self, until: float = 0.0) -> None:
        self._looked_at, self._all_read_at = until, 0.0

    def could_span(self, seconds: float, now: float) -> bool:
        """Tell whether a daemon can have written the unread lines to this very file over so long a time."""
        if self._entry:
            now = max(now, self._entry.status.st_mtime)  # The look may have hung.
        return not self._all_read_at or seconds <= abs(now - self._all_read_at) + NFS_DELAY

    def note_lateness(self, late: float) -> None:
        """A wrong clock makes each line late by the same time, and copying by any."""
        late = late if late > NFS_DELAY and not is_of_zones(late) else 0.0
        self.in_bursts |= bool(late and self._late) and abs(late - self._late) > NFS_DELAY
        self._late = late
