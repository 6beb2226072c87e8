"""We write the page ourselves, for speed. It must be byte for byte what prometheus-client would write."""

from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from prometheus_client import exposition
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.openmetrics import exposition as openmetrics

from exporter.metrics import catalog
from exporter.metrics.exposition import OPENMETRICS_END, Part, render

ODD = ['a"b', "C:\\condor\\new", "two\nlines", "100%", "%(host)s", "%s", "{x=1},", "n\u00f8d\u00e9 \u4e2d", " ", "#"]
SITE = catalog.Metric("htcondor_log_site_total", "counter", ("daemon",), 'A "quoted" C:\\path,\n100% of it.')
METRICS = (*catalog.OF_HOSTS, SITE)
texts = st.sampled_from(ODD) | st.text(st.characters(codec="utf-8"), max_size=8)
numbers = st.integers(0, 2**53) | st.floats(-1e12, 1e15) | st.booleans()


@st.composite
def parts(draw):
    metrics = draw(st.lists(st.sampled_from(METRICS), max_size=3))
    samples = {m: draw(st.dictionaries(st.tuples(*[texts] * len(m.labels)), numbers, max_size=2)) for m in metrics}
    return Part({"host": draw(texts), "installation": draw(texts)}, samples)


def by_the_library(metrics, parts, generate):
    families = []
    for metric in metrics:
        kind = CounterMetricFamily if metric.type == "counter" else GaugeMetricFamily
        family = kind(metric.name, metric.help, labels=[*metric.labels, *parts[0].common])
        for part in parts:
            for labels, value in sorted(part.samples.get(metric, {}).items()):
                family.add_metric([*labels, *part.common.values()], value)
        families += [family] if family.samples else []
    return generate(SimpleNamespace(collect=lambda: families))


def assert_equal_to_the_library(metrics, parts):
    assert render(metrics, parts) == by_the_library(metrics, parts, exposition.generate_latest)
    ours = render(metrics, parts, openmetrics=True) + OPENMETRICS_END
    assert ours == by_the_library(metrics, parts, openmetrics.generate_latest)


@given(st.lists(parts(), min_size=1, max_size=3))
@example([Part({"host": odd, "installation": odd}, {m: {(odd,) * len(m.labels): 1} for m in METRICS}) for odd in ODD])
def test_hosts_are_written_as_the_library_would(parts):
    assert_equal_to_the_library(METRICS, parts)


@pytest.mark.parametrize("value", [0, 999_999, 10**6, 1_717_405_200.25, 10**10, 10**16, 1.5e22, 1e-7, -3600, -(10**7)])
def test_the_exporters_own_are_written_as_the_library_would(value):
    samples = {metric: {("x",) * len(metric.labels): value} for metric in catalog.OF_EXPORTER}
    assert_equal_to_the_library(catalog.OF_EXPORTER, [Part({}, samples)])


def test_text_that_is_kept_from_the_last_scrape_is_never_stale():
    def samples(up):
        return {catalog.UP: {("startd",): up}, catalog.FAILED: {("startd",): 0}}

    before = Part({"host": "a"}, samples(1) | {catalog.HEARTBEAT: {("startd",): 5}})
    render(METRICS, [before])
    assert render(METRICS, [Part({"host": "a"}, samples(0), before)]) == render(
        METRICS, [Part({"host": "a"}, samples(0))]
    )
