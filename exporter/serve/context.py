"""What all hosts have in common, until the next reload."""

from __future__ import annotations

from exporter.classify.matcher import Matchers
from exporter.classify.stream import StreamOptions
from exporter.config.settings import Settings, Source
from exporter.follow.reader import HandleBudget
from exporter.hosts.places import stream_options
from exporter.metrics.series import Series
from exporter.records import dataclass


@dataclass(frozen=True)
class HostContext:
    settings: Settings
    matchers: Matchers
    series: Series
    handles: HandleBudget
    options: dict[Source, StreamOptions]

    @classmethod
    def of(cls, settings: Settings, handles: HandleBudget) -> HostContext:
        matchers = Matchers(settings.rules, settings.scanner)
        options = {each: stream_options(settings, each, matchers, number_lines=True) for each in settings.sources}
        return cls(settings, matchers, Series(matchers.rules), handles, options)
