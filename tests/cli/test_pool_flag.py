"""`diagnose --pool` goes only with Prometheus or a pool's page."""

import pytest

from exporter.cli.arguments import parse_arguments
from tests.oneshot.support import refusal

PROMETHEUS = "http://prometheus.invalid:9090"


def test_prometheus_may_come_from_a_flag_or_from_the_file(tmp_path):
    (tmp_path / "config.yaml").write_text(f"prometheus: {PROMETHEUS}\n")
    for source in (["--prometheus", PROMETHEUS], ["--config", str(tmp_path / "config.yaml")]):
        assert parse_arguments(["diagnose", *source, "--pool", "physics"]).settings().pool.pool == "physics"
        assert parse_arguments(["diagnose", *source]).settings().pool.pool == ""


@pytest.mark.parametrize(
    "source", [[], ["."], ["http://cm.invalid:19618", "http://ap.invalid:19618"], [".", "--config", "config.yaml"]]
)
def test_any_other_source_is_refused(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.yaml").write_text(f"prometheus: {PROMETHEUS}\n")
    assert "--prometheus URL and no PATH" in refusal("diagnose", "--pool", "physics", *source)
