"""`check --config-only` judges the configuration alone."""

import pytest

from tests.oneshot.support import call


@pytest.mark.parametrize("folder", ["missing", "."])
def test_a_host_without_logs_passes(tmp_path, folder):
    (tmp_path / "config.yaml").write_text(f"logs: [{folder}]\ncollectors: [cm]\n")
    assert call("check", "--config", tmp_path / "config.yaml").status
    done = call("check", "--config-only", "--config", tmp_path / "config.yaml")
    assert (done.status, done.err) == (0, "")


@pytest.mark.parametrize(
    ("text", "named"), [("colectors: [cm]", "colectors"), ("web: {config_file: no.yaml}", "no.yaml")]
)
def test_a_bad_configuration_fails(tmp_path, text, named):
    (tmp_path / "config.yaml").write_text(f"logs: [missing]\n{text}\n")
    done = call("check", "--config-only", "--config", tmp_path / "config.yaml")
    assert done.status == 2 and named in done.err
