"""Write the metrics page directly, and a host's part only when it has changed.

prometheus-client takes seconds for a thousand hosts. A test holds its output and this one equal.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from exporter.metrics.catalog import Metric
from exporter.metrics.series import Samples

OPENMETRICS_END = b"# EOF\n"


def number(value: float) -> str:
    text = repr(float(value))
    point = text.find(".")
    if value > 0 and point > 6:  # as Go writes it
        digits = (text[1:point] + text[point + 1 :]).rstrip("0")
        return f"{text[0]}.{digits}".rstrip(".") + f"e+{point - 1:02d}"
    return text


def _escape(text: str) -> str:
    return text.replace("\\", r"\\").replace("\n", r"\n")


def _pair(name: str, value: str) -> str:
    escaped = _escape(value).replace('"', r"\"")
    return f'{name}="{escaped}"'


@lru_cache(maxsize=2048)
def _template(metric: Metric, values: tuple[str, ...], common: tuple[str, ...]) -> str:
    """A series' name with `%(label)s` where the labels go that a whole host shares."""
    pairs = {name: _pair(name, value).replace("%", "%%") for name, value in zip(metric.labels, values, strict=True)}
    pairs |= {name: f"%({name})s" for name in common}
    return metric.name + ("{" + ",".join(pairs[name] for name in sorted(pairs)) + "}" if pairs else "")


def series_name(metric: Metric, values: tuple[str, ...], common: Mapping[str, str]) -> str:
    return _template(metric, values, tuple(common)) % {name: _pair(name, value) for name, value in common.items()}


def heading(metric: Metric, *, openmetrics: bool) -> bytes:
    name, text = metric.name, _escape(metric.help)
    if openmetrics:
        name, text = name.removesuffix("_total"), text.replace('"', r"\"")
    return f"# HELP {name} {text}\n# TYPE {name} {metric.type}\n".encode()


class Part:
    """The samples of one host, or the exporter's own. Never changed once made, so any thread may render it."""

    def __init__(self, common: Mapping[str, str], samples: Samples, previous: Part | None = None) -> None:
        self.common, self.samples = common, samples
        self._texts: dict[Metric, bytes] = {}
        if previous:
            rendered = previous._texts.copy()
            self._texts = {
                metric: text for metric, text in rendered.items() if samples.get(metric) == previous.samples[metric]
            }

    def text(self, metric: Metric) -> bytes:
        text = self._texts.get(metric)
        if text is None:
            series = self.samples.get(metric)
            if not series:
                return b""
            names = tuple(self.common)
            lines = "".join(
                [f"{_template(metric, labels, names)} {number(series[labels])}\n" for labels in sorted(series)]
            )
            text = self._texts[metric] = (
                lines % {name: _pair(name, value) for name, value in self.common.items()}
            ).encode()
        return text


def render(metrics: Iterable[Metric], parts: list[Part], *, openmetrics: bool = False) -> bytes:
    """The page without its end mark. A metric with no series is left out."""
    page: list[bytes] = []
    for metric in metrics:
        if texts := [text for part in parts if (text := part.text(metric))]:
            page += [heading(metric, openmetrics=openmetrics), *texts]
    return b"".join(page)
