"""A host that is built again may lack counts that it has shown, if their lines are out of reach for now or for good."""

from __future__ import annotations

from exporter.metrics.series import Samples


class Floor:
    """Each counter stays where it was shown until it gets there again. Nothing is added, so no line counts twice."""

    def __init__(self, shown: Samples) -> None:
        self._counters = {metric: series for metric, series in shown.items() if metric.type == "counter"}

    def under(self, samples: Samples) -> Samples:
        lacking: Samples = {}
        for metric, series in self._counters.items():
            present = samples.get(metric, {})
            if higher := {labels: count for labels, count in series.items() if count > present.get(labels, 0)}:
                lacking[metric] = higher
        self._counters = lacking
        return samples | {metric: samples.get(metric, {}) | series for metric, series in lacking.items()}
