"""The section `alerts` and the command `rules`. tests/alerts/test_settings.py shows what each setting does."""

import re
import subprocess
import sys

import pytest
import yaml

from exporter.alerts.render import defaults, render
from exporter.config import condor, values
from tests.alerts.samples import ALERTS, ALL_OFF, MISTAKES, everything_changed
from tests.oneshot.support import call, refused_updates, write
from tests.support import ROOT, need

PAGE = (ROOT / "docs/tuning.md").read_text()


def rules(folder, text, *flags):
    write(folder, {"config.yaml": text})
    return call("rules", "--config", folder / "config.yaml", *flags)


def section(alerts):
    return yaml.safe_dump({"alerts": alerts}, allow_unicode=True, width=1000)


@pytest.mark.parametrize(("alerts", "words"), MISTAKES, ids=str)
def test_a_mistake_is_refused_with_its_line(alerts, words, tmp_path):
    done = rules(tmp_path, section(alerts))
    assert (done.status, done.out) == (2, "")
    assert re.search(r"config\.yaml:[2-4]: ", done.err) and words in done.err


def test_a_key_at_the_wrong_depth_is_shown_its_place(tmp_path):
    assert "belongs directly under 'alerts'" in rules(tmp_path, "collector_down_after: 5m").err
    assert "belongs at the top" in rules(tmp_path, "alerts:\n  timezone: UTC").err


@pytest.mark.parametrize("span", ["525", "525s", "8m45s", "8m 45s", "0h8m45s"])
def test_spellings_of_a_span(span, tmp_path):
    assert values.seconds(span) == 525
    assert "> 525\n" in rules(tmp_path, f"alerts: {{collector_frozen_after: {span}}}").out


@pytest.mark.parametrize("text", ["", "alerts:", "probe: off", section(defaults())], ids=range(4))
def test_the_defaults_may_be_left_out_or_written_out(text, tmp_path):
    assert rules(tmp_path, text).out == render({})


@pytest.mark.parametrize(
    "text",
    [
        section(ALL_OFF),
        section(everything_changed(lambda name: True)),
        section({name: {"for": 0} for name in ALERTS} | {"collector_down_after": 60, "majority": 0}),
        *re.findall(r"(?s)```yaml\n(.*?)```", PAGE),
    ],
    ids=lambda text: text[8:30],
)
def test_promtool_accepts_what_passes(text, tmp_path):
    done = rules(tmp_path, text)
    assert (done.status, done.err) == (0, "")
    assert all(group["rules"] for group in yaml.safe_load(done.out)["groups"])
    (tmp_path / "rules.yml").write_text(done.out)
    subprocess.run([need("promtool", "prometheus"), "check", "rules", tmp_path / "rules.yml"], check=True)


def test_rules_needs_no_htcondor_and_takes_no_path(tmp_path, monkeypatch):
    monkeypatch.setattr(condor, "ask", lambda program: pytest.fail(f"{program} was asked"))
    assert rules(tmp_path, "alerts: {job: x}").status == 0
    assert "unknown argument /var/log" in rules(tmp_path, "", "/var/log").err


@pytest.mark.parametrize("command", ["scan", "check"])
def test_other_commands_take_the_same_file_and_report_its_mistakes(command, tmp_path):
    files = {"good": "alerts: {majority: 0.6}", "bad": "alerts: {majority: 60}", "log/MasterLog": refused_updates()}
    write(tmp_path, files)
    assert call(command, tmp_path / "log", "--config", tmp_path / "good").status == 0
    assert "bad:1: majority: '60' is not a share" in call(command, tmp_path / "log", "--config", tmp_path / "bad").err


def test_a_file_without_alerts_does_not_load_them(tmp_path):
    write(tmp_path, {"config.yaml": "probe: off"})
    program = (
        "import sys, pathlib, exporter.config.file as file; file.read_file(pathlib.Path(sys.argv[1]));"
        "sys.exit('exporter.alerts' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path / "config.yaml"], check=True)


def test_the_page_leads_to_a_file_that_explains_every_key():
    text = (ROOT / "docs" / re.search(r"\]\((\S+/defaults\.yaml)\)", PAGE)[1]).read_text()
    assert yaml.safe_load(text) == defaults()
    common = set(re.findall(r"(?m)^#   (\w+)  +\w", text))
    assert common == {"enabled", "severity", "labels", "for"}
    explained = {("", key) for key in re.findall(r"(?m)^(\w+): .+  # \w", text)}
    for name, keys in re.findall(r"(?m)^# .+\n(HTCondor\w+):\n((?:  .+\n)+)", text):
        explained |= {(name, key) for key in (*common, *re.findall(r"(?m)^  (\w+): .+  # \w", keys))}
    expected = {("", key) for key in defaults() if key not in ALERTS}
    assert explained == expected | {(name, key) for name in ALERTS for key in defaults()[name]}
