"""`serve --textfile`."""

import errno
import os
import stat
import sys

import pytest

from exporter.errors import ExporterError
from exporter.follow import system
from exporter.web.textfile import Textfile, check_textfile
from tests.support import COMMAND, PATIENCE, Page, wait_for
from tests.tiers import Topic, slow
from tests.web.support import ask, log_folder, node_exporter, once_listening, running, serving, total, write_line

WRITTEN = "exporter_textfile_timestamp_seconds"


@slow(Topic.SCRAPING)
def test_node_exporter_serves_it_and_a_stop_leaves_nothing_that_looks_current(tmp_path):
    file = tmp_path / "a.prom"
    serve = ("serve", log_folder(tmp_path), "--timezone", "UTC", "--state-dir", tmp_path / "state", "--textfile", file)

    def scraped():
        return Page(once_listening(port, "/metrics") or "")

    with (
        node_exporter(tmp_path) as port,
        running(tmp_path, *COMMAND, *serve) as exporter,
    ):
        wait_for(lambda: scraped().total("exporter_ready") == 1)
        assert "http://" not in (tmp_path / f"{os.path.basename(sys.executable)}.log").read_text()
        write_line(tmp_path / "log")
        wait_for(lambda: scraped().total("socket_errors") == 1)
        assert scraped().total("node_textfile_scrape_error") == 0
        assert "process_" not in file.read_text()
        exporter.terminate()
        assert exporter.wait(PATIENCE) == 0
        assert [name for name, *_ in Page(file.read_text()).samples] == [WRITTEN]
        assert scraped().total(WRITTEN) == pytest.approx(file.stat().st_mtime, abs=PATIENCE)


def test_a_port_as_well_and_a_strict_umask(tmp_path):
    with serving(tmp_path, "--textfile", tmp_path / "a.prom", umask=0o077) as served:
        assert stat.S_IMODE((tmp_path / "a.prom").stat().st_mode) == 0o644
        assert total(ask(served.port), "exporter_ready") == 1
        assert total(ask(served.port), WRITTEN) is None


class Writer:
    def __init__(self, path):
        self.path, self.page, self.now = path, b"a 1\n", 1000.0
        self.textfile = Textfile(path, lambda: self.page, lambda: self.now)

    def at(self, now):
        """When the file says that it was written."""
        self.now = now
        self.textfile.refresh()
        return Page(self.path.read_text()).total(WRITTEN) if self.path.exists() else None


def test_it_is_written_at_a_change_and_twice_a_minute(tmp_path):
    writer = Writer(tmp_path / "a.prom")
    assert [writer.at(now) for now in (1000, 1010, 1030)] == [1000, 1000, 1030]
    writer.page = b"a 2\n"
    assert [writer.at(now) for now in (1032, 1034)] == [1032, 1032]
    assert writer.at(500) == 500  # the clock was set back


def test_a_reader_keeps_a_whole_page(tmp_path):
    writer = Writer(tmp_path / "a.prom")
    writer.at(1000)
    with writer.path.open() as reader:
        writer.page = b"a 2\n"
        writer.at(1002)
        assert Page(reader.read()).total("a") == 1
    assert os.listdir(tmp_path) == ["a.prom"]


def test_a_failure_is_said_once_and_tried_again(tmp_path, caplog):
    writer = Writer(tmp_path / "gone" / "a.prom")
    assert [writer.at(now) for now in (1000, 1002)] == [None, None]
    assert caplog.text.count("cannot write the textfile") == 1
    writer.path.parent.mkdir()
    assert writer.at(1004) == 1004


def test_a_file_that_cannot_be_written_stops_the_start(tmp_path):
    with pytest.raises(ExporterError, match="there is no folder"):
        check_textfile(tmp_path / "gone" / "a.prom")
    (tmp_path / "a.prom").mkdir()
    with pytest.raises(ExporterError, match="cannot write the textfile"):
        Writer(tmp_path / "a.prom").textfile.start()


def test_each_cause_is_logged_once_with_its_own_remedy(tmp_path, monkeypatch, caplog):
    remedies = {
        errno.ENOSPC: "free some space",
        errno.EDQUOT: "raise this user's quota",
        errno.EROFS: "mount its folder writable",
        errno.ENOENT: "create its folder",
        errno.EACCES: "let this user write",
        errno.EIO: "check its disk or mount",
    }

    def fail(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(system, "write_atomically", fail)
    writer = Writer(tmp_path / "a.prom")
    for number, remedy in remedies.items():
        caplog.clear()
        assert [writer.at(now) for now in (1000, 1002)] == [None, None]
        (message,) = caplog.messages
        assert f"{os.strerror(number)}; {remedy}" in message


def test_a_second_writer_is_refused_until_the_first_has_stopped(tmp_path):
    first, second = Writer(tmp_path / "a.prom"), Writer(tmp_path / "a.prom")
    second.page = b"b 2\n"
    first.textfile.start()
    with pytest.raises(ExporterError, match="another exporter is writing the textfile"):
        second.textfile.start()
    assert first.path.read_bytes().startswith(b"a 1\n")
    first.textfile.stop()
    second.textfile.start()
    assert first.path.read_bytes().startswith(b"b 2\n")
    second.textfile.stop()
