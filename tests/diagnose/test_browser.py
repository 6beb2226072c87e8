"""The HTML report and the status page, in Chromium."""

import os
import re
import subprocess
import zlib
from datetime import UTC, datetime

import pytest

from tests.diagnose.support import hostile_logs
from tests.support import RECORDINGS, Served, need, run

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SCHEMES = {"dark": 0, "light": 1}


def browse(url, folder, scheme):
    """The page as Chromium built it, and the brightness of its top left pixel."""
    root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    shot = folder / f"{scheme}.png"
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--no-proxy-server",
        f"--user-data-dir={folder / 'profile'}",
    ]
    flags += [f"--blink-settings=preferredColorScheme={SCHEMES[scheme]}", f"--screenshot={shot}", "--dump-dom"]
    done = subprocess.run(
        [need("chromium", "chromium"), *flags, *OFFLINE, *root, url], capture_output=True, timeout=180, check=True
    )
    png = shot.read_bytes()
    return done.stdout.decode(), zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4 :], 2)[1]


def check(url, folder, scheme):
    page, brightness = browse(url, folder, scheme)
    assert brightness < 60 if scheme == "dark" else brightness > 200
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="([^"]*)"', page)) <= {"data:,", "metrics", ""} and "url(" not in page
    return page


@pytest.mark.parametrize("scheme", SCHEMES)
def test_report(scheme, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(run("diagnose", "--format", "html", RECORDINGS / "startd-crash-loop").stdout, encoding="utf-8")
    page = check(file.as_uri(), tmp_path, scheme)
    assert "A daemon crashed" in page
    timeline = page.partition('class="timeline"')[2].partition('class="legend')[0]
    assert all(f'class="{bar}"' in timeline for bar in ("died", "restart", "failure"))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_status_page_keeps_a_logs_markup_as_text(scheme, tmp_path):
    logs = hostile_logs(tmp_path / "logs", datetime.now(UTC))
    with Served(tmp_path, logs, "--web.show-log-lines") as served:
        page = check(served.ready().url, tmp_path, scheme)
    assert "&lt;script&gt;document.title='ran'" in page and "<title>1 finding" in page
