"""How good or bad something is. Each value is a class of the style sheet."""

from __future__ import annotations

from enum import StrEnum


class Tone(StrEnum):
    GOOD = "good"
    PLAIN = "plain"  # Nothing speaks for or against it.
    WARN = "warn"
    BAD = "bad"

    @property
    def is_trouble(self) -> bool:
        return self in (Tone.WARN, Tone.BAD)
