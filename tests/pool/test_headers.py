"""`http_headers` in the HTTP client's configuration."""

import pytest

from tests.pool.support import says, server
from tests.support import run

CONFIG = """\
http_headers:
  X-Scope-OrgID: {values: [physics, 7]}
  X-Key:
    secrets: [hunter2]
    files: [key]
"""


@pytest.mark.parametrize("flags", [[], ["--prometheus"]])
def test_headers_are_sent_and_never_shown(tmp_path, flags):
    (tmp_path / "http.yml").write_text(CONFIG)
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfhunter3\r\n")
    with server(says(b"", 403)) as (url, heard):
        done = run("diagnose", *flags, url, "--http.config.file", tmp_path / "http.yml", check=False)
    lines = b"X-Scope-OrgID: physics\r\nX-Scope-OrgID: 7\r\nX-Key: hunter2\r\nX-Key: hunter3\r\n"
    assert heard and all(lines in each for each in heard)
    assert "status 403" in done.stdout + done.stderr and "hunter" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("headers", "words"),
    [
        ("[hunter2]", "must be a mapping"),
        ("{X-Key: hunter2}", "takes the keys values, secrets and files"),
        ("{X-Key: {hunter2}}", "takes the keys values, secrets and files"),
        ("{'X-Key: hunter2': {values: [a]}}", "a header's name"),
        ('{X-Key: {secrets: ["hunter2\\nHost: x"]}}', "one line"),
        ("{X-Key: {files: [nowhere]}}", "cannot read the file"),
        ("{authorization: {secrets: [hunter2]}}", "use authorization or basic_auth"),
        ("{Host: {values: [a]}}", "belongs to the connection"),
    ],
)
def test_a_bad_header_is_explained_without_its_secret(tmp_path, headers, words):
    (tmp_path / "http.yml").write_text(f"http_headers: {headers}")
    with server(says(b"")) as (url, heard):
        done = run("diagnose", url, "--http.config.file", tmp_path / "http.yml", check=False)
    assert (done.returncode, heard) == (2, [])
    assert words in done.stderr and "http.yml:1" in done.stderr and "hunter" not in done.stderr
