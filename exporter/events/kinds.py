"""Every kind of fact by its name, and the families in the order of their declaration."""

from __future__ import annotations

from exporter.events import families, lifecycle, notes
from exporter.events.counted import Counted, Failure
from exporter.events.fact import Fact

KINDS: dict[str, type[Fact]] = {
    each.kind: each
    for module in (families, lifecycle, notes)
    for each in vars(module).values()
    if isinstance(each, type) and issubclass(each, Fact) and each.__module__ == module.__name__ and "kind" in vars(each)
}
FAMILIES: tuple[type[Counted], ...] = tuple(
    each for each in KINDS.values() if issubclass(each, Counted) and "family" in vars(each)
)
FAILURES: tuple[type[Failure], ...] = tuple(each for each in FAMILIES if issubclass(each, Failure))
