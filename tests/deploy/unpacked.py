"""Build signed packages, check them with their systems' tools, and run their files. `make packages-check` runs these."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.deploy.built import NAME, SETTINGS, build, one
from tests.deploy.trees import sh
from tests.support import ENVIRONMENT, RECORDINGS, ROOT, Page, Served, need, run, wait_for

OUTAGE = RECORDINGS / "manager-down"
SIGNER = "test@example.org"
POLICY = """<?xml version="1.0"?>
<Policy xmlns="https://www.debian.org/debsig/1.0/">
<Origin Name="test" id="{0}" Description="test"/>
<Selection><Required Type="origin" File="key.gpg" id="{0}"/></Selection>
<Verification MinOptional="0"><Required Type="origin" File="key.gpg" id="{0}"/></Verification>
</Policy>
"""


def succeeds(*argv, **options):
    return subprocess.run(argv, capture_output=True, **options).returncode == 0


def damaged(file, folder):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    (folder / file.name).write_bytes(content)
    return folder / file.name


@pytest.fixture(scope="module")
def key():
    """The fingerprint of a throwaway key. Its folder has a short name, as the agent's socket needs."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNUPGHOME", home)
        sh(need("gpg", "gnupg"), "--batch", "--passphrase=", "--quick-generate-key", SIGNER, "rsa2048", "sign")
        yield re.search(r"(?m)^fpr:+(\w+)", sh("gpg", "--with-colons", "--fingerprint"))[1]
        sh("gpgconf", "--kill", "gpg-agent")


@pytest.fixture(scope="module")
def dist(key, tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("dist"), "--key", key)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def tree(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder with spaces")
    sh("tar", "--extract", "--file", one(dist, "*.tar.gz"), cwd=folder)
    yield one(folder, "*")
    shutil.rmtree(folder)


@pytest.fixture
def packaged(tree, tmp_path, monkeypatch):
    """Switches tests.support to the tree, through two links, for a user whose own Python settings would break it."""

    def switch():
        (tmp_path / "first link").symlink_to(os.path.relpath(tree / "bin" / NAME, tmp_path))
        (tmp_path / NAME).symlink_to("first link")
        own = tmp_path / ".local/lib" / one(tree, "python/lib/python3.*").name / "site-packages"
        own.mkdir(parents=True)
        for name in ("yaml.py", "usercustomize.py", "libz.so.1", "libstdc++.so.6"):
            (own / name).write_text("raise SystemExit('this is the wrong one')\n")
        for name in ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH"):
            monkeypatch.setitem(ENVIRONMENT, name, str(own))
        monkeypatch.setitem(ENVIRONMENT, "HOME", str(tmp_path))
        monkeypatch.setattr("tests.support.COMMAND", [tmp_path / NAME])
        monkeypatch.chdir(own)

    return switch


def test_the_checksums_cover_all_three_and_are_signed(dist, tmp_path):
    assert sh("sha256sum", "--check", "SHA256SUMS", cwd=dist).count(": OK\n") == 3
    sh("gpg", "--verify", dist / "SHA256SUMS.asc", dist / "SHA256SUMS")
    assert not succeeds("gpg", "--verify", dist / "SHA256SUMS.asc", damaged(dist / "SHA256SUMS", tmp_path))


def test_the_deb_is_signed(dist, key, tmp_path):
    folder = tmp_path / key
    folder.mkdir()
    (folder / "test.pol").write_text(POLICY.format(key))
    sh("gpg", "--output", folder / "key.gpg", "--export", key)
    verify = (need("debsig-verify", "debsig-verify"), "--policies-dir", tmp_path, "--keyrings-dir", tmp_path)
    sh(*verify, one(dist, "*.deb"))
    assert not succeeds(*verify, damaged(one(dist, "*.deb"), tmp_path))


def test_the_rpm_is_signed(dist, key, tmp_path):
    package, keys = one(dist, "*.rpm"), ("rpmkeys", "--dbpath", tmp_path / "database")
    assert not succeeds(*keys, "--checksig", package)
    sh("gpg", "--armor", "--output", tmp_path / "key.asc", "--export", key)
    sh(*keys, "--import", tmp_path / "key.asc")
    assert sh(*keys, "--checksig", package).endswith(": digests signatures OK\n")
    assert not succeeds(*keys, "--checksig", damaged(package, tmp_path))


def test_the_rpm_asks_only_for_what_enterprise_linux_8_has(dist, tmp_path):
    def query(*flags):
        return sh("rpm", "--dbpath", tmp_path, "--query", "--package", "--nosignature", *flags, one(dist, "*.rpm"))

    features = ("CompressedFileNames", "FileDigests", "PayloadFilesHavePrefix", "PayloadIsXz")
    expected = {"/bin/sh", "glibc", "systemd", f"config({NAME})", *(f"rpmlib({each})" for each in features)}
    assert {line.split()[0] for line in query("--requires").splitlines()} <= expected
    assert all(NAME in line for line in query("--provides").splitlines())
    files = query("--queryformat", "[%{FILENAMES} %{FILEFLAGS:fflags} %{FILEUSERNAME} %{FILEMODES:perms}\n]")
    assert f"{SETTINGS} cn root -rw-r--r--\n" in files
    assert all(re.search(r" root (l.*|[-d]rw.r-.r-.)$", line) for line in files.splitlines())
    assert re.findall(r"(?m)^(\w+) scriptlet", query("--scripts")) == ["preuninstall", "postuninstall", "posttrans"]


@pytest.mark.parametrize(
    "arguments",
    [
        ("scan", OUTAGE),
        ("scan", "--timezone=Europe/Berlin", OUTAGE),
        ("backfill", OUTAGE),
        ("diagnose", OUTAGE),
        ("diagnose", "--format=json", OUTAGE),
        ("diagnose", "--format=html", OUTAGE),
        ("rules",),
        ("completion", "bash"),
        ("targets", "--help"),
    ],
    ids=lambda arguments: " ".join(word for word in arguments if word != OUTAGE),
)
def test_the_tree_prints_what_the_checkout_does(packaged, arguments):
    def printed():
        return [line for line in run(*arguments).stdout.splitlines() if "python_version=" not in line]

    expected = printed()
    packaged()
    assert expected and printed() == expected


def test_it_serves_with_hyperscan_and_no_library_of_the_system_but_glibc(packaged, tree, tmp_path):
    packaged()
    with Served(tmp_path, "--from-start", OUTAGE) as served:
        wait_for(lambda: served.ready().page().total("collector_unreachable"))
        assert served.page().total("exporter_build_info", scanner="hyperscan") == 1
        assert served.page().total("exporter_folders_polled") == 0
        assert b"</html>" in served.request("/")[1]
        assert json.loads(run("diagnose", "--format=json", served.url).stdout)["findings"]
        loaded = set(re.findall(r"(?m) (/.*\.so\b.*)$", Path(f"/proc/{served.process.pid}/maps").read_text()))
    foreign = {Path(each).name for each in loaded if not each.startswith(str(tree))}
    assert str(tree / "python/lib/libstdc++.so.6") in loaded
    assert [name for name in foreign if not re.match(r"ld-|lib(c|m|dl|rt|pthread|util|resolv|nss_\w+)[.-]", name)] == []
    assert "Traceback" not in served.log


def test_the_demo_runs(packaged, tmp_path):
    packaged()
    with Served(tmp_path, "--speed=50", command="demo") as served:
        wait_for(lambda: served.ready().page().total("collector_unreachable"))


def test_it_is_found_on_the_path_and_by_a_bare_name(tree):
    assert sh(NAME, "--version", env={"PATH": str(tree / "bin")}).startswith(NAME)
    assert Page(sh("sh", NAME, "scan", OUTAGE, cwd=tree / "bin")).total("collector_unreachable")


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("config.example.yaml", "deploy/config.example.yaml"),
        ("web.example.yaml", "deploy/web.example.yaml"),
        ("alert-defaults.yaml", "exporter/alerts/defaults.yaml"),
    ],
)
def test_it_has_the_files_that_explain_every_key(tree, name, source):
    assert (tree / "share" / NAME / name).read_bytes() == (ROOT / source).read_bytes()


def test_it_has_the_man_page_and_each_shells_completion(tree):
    patterns = ("man/man1/*.1", "bash-completion/completions/*", "zsh/site-functions/*", "fish/vendor_completions.d/*")
    for pattern in patterns:
        assert "prometheus.job" in one(tree / "share", pattern).read_text()


def test_every_part_has_its_licence(tree):
    folder = tree / "licenses"
    wheels = {each.name.split("-")[0].replace("_", "-") for each in tree.glob("python/lib/*/site-packages/*.dist-info")}
    covered = {re.sub("[_.]", "-", each.parent.name) for each in folder.glob("*/*") if each.stat().st_size > 500}
    assert {NAME, "python", "openssl", "libstdcxx", "libffi", *wheels} <= covered
    assert "VectorCamp" in (folder / "hyperscan/vectorscan.txt").read_text()
    assert list(tree.glob("python/lib/*/site-packages/shtab/__init__.py")), "the MPL asks for the source"


def test_it_is_small(tree):
    assert sum(path.stat().st_size for path in tree.rglob("*") if path.is_file()) < 55e6
    assert [path for pattern in ("pip", "*.h", "*.a", "tkinter", "test") for path in tree.rglob(pattern)] == []


def test_the_build_refuses_a_program_that_is_tied_to_this_machine(tmp_path):
    shutil.copy(need("rpm", "rpm"), tmp_path)
    check = "import elf, pathlib, sys; elf.check(*[pathlib.Path(sys.argv[1])] * 2)"
    done = subprocess.run(
        [sys.executable, "-c", check, tmp_path], cwd=ROOT / "packaging", capture_output=True, text=True
    )
    assert re.search(r"rpm needs glibc 2\.\d+, and 2\.28 is the limit", done.stderr)
    assert re.search(r"rpm needs librpm\.so\.\d+, which is neither in the tree", done.stderr)


def test_an_unknown_key_ends_the_build_at_once(key, tmp_path):
    argv = [sys.executable, ROOT / "packaging/build.py", "--output", tmp_path, "--key", "nobody@example.org"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 1 and "No secret key" in done.stderr and not list(tmp_path.iterdir())
