"""Compressed logs, archives, and folders in which something is missing."""

import io
import json
import tarfile
from email.message import EmailMessage
from pathlib import Path

import pytest

from exporter.scan import archives
from tests.oneshot.support import HOST, call, of_hosts, refusal, refused_updates, scan, write
from tests.packers import PACKERS, archive
from tests.support import Page

ENDINGS = ["tar", "tar.gz", "tar.xz", "tar.bz2", "tar.zst", "zip"]
RECORDING = Path(__file__).parents[2] / "exporter/demo/recording"
POOL = {path.relative_to(RECORDING).as_posix(): path.read_bytes() for path in sorted(RECORDING.glob("*/*"))}
HEALTHY = "06/03/24 09:00:00 Getting monitoring info for pid 880\n"
ONE, TWO = refused_updates(1), refused_updates(2, minute=1)
OTHER = refused_updates(1, minute=2)


def failures(*paths, stdin=b""):
    found = Page(call("scan", *paths, stdin=stdin).out).select("collector_unreachable", reason="refused")
    return {f"{labels['host']} {labels['daemon']}".replace(HOST, "here"): value for labels, value in found if value}


def report(*paths):
    return json.loads(call("diagnose", *paths, "--format", "json").out)


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_rotation_is_read_once(ending, tmp_path):
    packed = PACKERS[ending](TWO.encode())
    write(tmp_path, {f"StartLog.1.{ending}": packed, "StartLog": HEALTHY.replace("09:00", "09:02")})
    assert failures(tmp_path) == {"here startd": 2}
    assert failures("-", stdin=packed) == {"here unknown": 2}
    assert failures(write(tmp_path, {"StartLog.1": TWO})) == {"here startd": 2}


@pytest.mark.parametrize("ending", PACKERS)
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:12] + bytes(len(data))])
def test_a_damaged_rotation_is_named(ending, damage, tmp_path):
    write(tmp_path, {f"StartLog.1.{ending}": damage(PACKERS[ending](TWO.encode())), "StartLog": HEALTHY})
    done = call("diagnose", tmp_path)
    assert (done.status, done.err.count("data is damaged or cut short")) == (1, 1)


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_archive_gives_what_its_folder_would(ending, tmp_path):
    packed = archive(ending, {f"pool/{name}": content for name, content in POOL.items()})
    expected = of_hosts(scan(RECORDING))
    assert of_hosts(scan(write(tmp_path, {f"a.{ending}": packed}) / f"a.{ending}")) == expected
    assert of_hosts(scan(tmp_path)) == of_hosts(scan("-", stdin=packed)) == expected
    assert of_hosts(scan(write(tmp_path, {"download": packed}) / "download")) == expected


@pytest.mark.parametrize("command", ["diagnose --format json", "backfill", "jobs --format json"])
def test_every_command_reads_it_alike(command, tmp_path):
    path = write(tmp_path, {"a.tar.gz": archive("tar.gz", POOL)}) / "a.tar.gz"
    packed, plain = call(*command.split(), path), call(*command.split(), RECORDING)
    assert (packed.status, packed.out.replace(str(path), "")) == (0, plain.out.replace(str(RECORDING), ""))


def test_check_lists_its_members(tmp_path):
    write(tmp_path, {"n07/logs.zip": archive("zip", {"StartLog": ONE, "ProcLog": ONE})})
    read, skipped = call("check", tmp_path).out.split("\nskipped\n")
    assert "host n07" in read and "logs.zip/StartLog" in read and "logs.zip/ProcLog" in skipped


def tgz(files):
    return archive("tar.gz", files)


@pytest.mark.parametrize(
    "files",
    [
        {"a/StartLog": ONE, "b/logs.tar.gz": tgz({"StartLog": TWO})},
        {"a/StartLog": ONE, "b/b-june.tgz": tgz({"/var/log/condor/StartLog": TWO, "etc/condor/config": "A = 1"})},
        {"a/StartLog": ONE, "b/logs.zip": archive("zip", {"june\\StartLog": TWO, "__MACOSX/june/StartLog": ONE})},
        {"a/StartLog": ONE, "b/var/log/condor/StartLog": TWO},
        {"a/StartLog": ONE, "b.tar.gz": tgz({"condor/StartLog": TWO})},
        {"a-logs.zip": archive("zip", {"StartLog": ONE}), "b.tar.gz": tgz({"log/StartLog": TWO})},
        {"all.tar.gz": tgz({"x/a/log/StartLog": ONE, "x/b/logs.zip": archive("zip", {"StartLog": TWO})})},
        {"all.zip": archive("zip", {"a.tar.gz": tgz({"StartLog": ONE}), "b.tar": archive("tar", {"StartLog": TWO})})},
        {"all.tar.gz": tgz({"../a/StartLog": ONE, "b/StartLog.1.xz": PACKERS["xz"](TWO.encode())})},
        # The archive was unpacked beside itself, or is older than the log.
        {"a/StartLog": ONE, "b/StartLog": TWO, "pool.tar.gz": tgz({"a/StartLog": ONE, "b/StartLog": TWO})},
        {"a/StartLog": ONE, "b/StartLog.old": TWO, "b/logs.tar.gz": tgz({"StartLog": refused_updates(1, minute=1)})},
        {"a/StartLog": ONE, "b/StartLog": refused_updates(1, minute=1), "b/old.tar.gz": tgz({"StartLog": ONE})},
        {"a-logs-20240603.tgz": tgz({"StartLog": ONE}), "b_2024-06-03_0930.tgz": tgz({"StartLog": TWO})},
        # logrotate has moved the older files into a folder of their own.
        {"a/StartLog": ONE, "b/StartLog": ONE, "b/old/StartLog.1.xz": PACKERS["xz"](OTHER.encode())},
        {"a/StartLog": ONE, "b/StartLog": TWO, "b/backup/StartLog.old": TWO},
        {"all.tar.gz": tgz({"a/StartLog": ONE, "b/StartLog": ONE, "b/archive/StartLog-20240603": OTHER})},
        {"a_StartLog": ONE, "b_StartLog": TWO, "b_MatchLog": ONE, "b_ProcLog.txt": ONE, "b_StarterLog.testing": ONE},
        {"StartLog.a": ONE, "StartLog.b": TWO},
        {"a-StartLog.txt": ONE, "b-StartLog.txt": TWO, "a-MasterLog.txt": HEALTHY, "b-MasterLog.txt": HEALTHY},
    ],
)
def test_the_ways_to_gather_two_hosts(files, tmp_path):
    assert failures(write(tmp_path, files)) == {"a startd": 1, "b startd": 2}
    assert report(tmp_path)["read"]["warnings"] == []


@pytest.mark.parametrize("piece", ["logs.tar.gz.aa", "logs.zip.001", "logs.tgz.part-00", "logs.z01"])
def test_a_piece_of_a_split_archive_prevents_an_all_clear(piece, tmp_path):
    write(tmp_path, {"MasterLog": HEALTHY, piece: tgz({"StartLog": TWO})[:60]})
    assert [piece in each for each in report(tmp_path)["read"]["warnings"]] == [True]


@pytest.mark.parametrize("names", [("a.tar.gz", "b.tar.gz"), ("a/logs.tar.gz", "b/logs.tar.gz")])
def test_several_archives_as_paths_are_several_hosts(names, tmp_path):
    write(tmp_path, {names[0]: tgz({"StartLog": ONE}), names[1]: tgz({"condor/StartLog": TWO})})
    assert failures(*(tmp_path / name for name in names)) == {"a startd": 1, "b startd": 2}
    assert failures(tmp_path / names[1], "--host", "n07") == {"n07 startd": 2}


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"b/notes.txt": "Nothing yet"}, "b"),
        ({"b/logs.tar.gz": tgz({"notes.txt": "Nothing yet"})}, "b"),
        ({"b.tar.gz": tgz({})}, "b.tar.gz"),
        ({"b/logs.7z": "7z"}, "logs.7z"),
        ({"a/StartLog.1.lz4": "lz4"}, "StartLog.1.lz4"),
        ({"a/.master_address": "", "a/n08/StartLog": TWO}, "n08"),
    ],
)
def test_what_is_skipped_prevents_an_all_clear(files, named, is_packed, tmp_path):
    files = {"a/StartLog": HEALTHY, "config/condor_config": "A = 1"} | files
    found = report(write(tmp_path, {"pool.tar.gz": tgz(files)} if is_packed else files))
    assert found["findings"] == [] and any(f"{named} " in each for each in found["read"]["warnings"])
    assert not any("config" in each.replace(str(tmp_path), "") for each in found["read"]["warnings"])


def test_an_empty_folder_is_a_host_of_unknown_state(tmp_path):
    (write(tmp_path, {"a/StartLog": HEALTHY}) / "b").mkdir()
    for paths in ([tmp_path], [tmp_path / "a", tmp_path / "b"]):
        assert report(*paths)["read"]["warnings"] == [
            f"{tmp_path / 'b'} has no HTCondor logs, so the state of its host is not known."
        ]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("kept", [0.01, 0.5])
def test_an_archive_that_is_cut_short_is_named(ending, kept, tmp_path):
    packed = archive(ending, POOL)
    write(tmp_path, {"a/StartLog": HEALTHY, f"b/logs.{ending}": packed[: int(len(packed) * kept)]})
    done = call("diagnose", tmp_path, "--format", "json")
    assert done.status == 1 and f"logs.{ending}" in done.err and "damaged or cut short" in done.err
    assert any("could not be read" in each for each in json.loads(done.out)["read"]["warnings"])


@pytest.mark.parametrize("rest", [b"", b"x" * 2048])
def test_a_tar_that_is_damaged_between_two_members_is_named(rest, tmp_path):
    packed = archive("tar", {"StartLog": ONE, "MasterLog": TWO})[:1024] + rest
    done = call("scan", write(tmp_path, {"a.tar": packed}))
    assert (done.status, Page(done.out).total("collector_unreachable")) == (1, 1)


def test_an_encrypted_member_is_named(tmp_path):
    packed = bytearray(archive("zip", {"StartLog": ONE}))
    packed[packed.index(b"PK\1\2") + 8] |= 1
    assert "StartLog: it is encrypted" in refusal("scan", write(tmp_path, {"a.zip": bytes(packed)}), status=1)


def test_links_lead_only_within_the_archive(tmp_path):
    outside = write(tmp_path, {"outside": TWO}) / "outside"
    with tarfile.open(tmp_path / "a.tar", "w") as packed:
        for name, target in {"StartLog": "today", "MasterLog": str(outside), "today": ""}.items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE if target else tarfile.REGTYPE, target
            info.size = 0 if target else len(ONE)
            packed.addfile(info, io.BytesIO(ONE.encode()))
    assert failures(tmp_path / "a.tar") == {"here startd": 1}
    assert "MasterLog: it is a link to a file that is not in the archive" in call("scan", tmp_path / "a.tar").err


def test_a_huge_member_is_refused_by_its_header(tmp_path):
    info = tarfile.TarInfo("StartLog")
    info.size = 1 << 40
    write(tmp_path, {"a.tar.gz": PACKERS["gz"](info.tobuf())})
    assert "unpacks to more than 1 GiB and 200 times its size; unpack it" in refusal("scan", tmp_path, status=1)


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ({"MAX_MEMBERS": 3}, "more than 3 members"),
        ({"MAX_DEPTH": 1}, "only 1 deep"),
        ({"MAX_HELD": 100, "MAX_UNHELD": 3}, "MiB of memory"),
    ],
)
def test_the_limits(limits, words, monkeypatch, tmp_path):
    for name, value in limits.items():
        monkeypatch.setattr(archives, name, value)
    assert words in refusal("scan", write(tmp_path, {"a.zip": archive("zip", {"b.tgz": tgz(POOL)})}), status=1)


def test_a_compressed_member_is_limited_too(monkeypatch, tmp_path):
    monkeypatch.setattr(archives, "ANY_SIZE", 1 << 16)
    write(tmp_path, {"a.tar": archive("tar", {"StartLog.1.bz2": PACKERS["bz2"](bytes(1 << 20))})})
    assert "more than a file in an archive may" in refusal("scan", tmp_path, status=1)


def test_logs_without_room_in_memory_are_unpacked_again(monkeypatch, tmp_path):
    monkeypatch.setattr(archives, "MAX_HELD", 2000)
    assert of_hosts(scan(write(tmp_path, {"a.tar.gz": tgz(POOL)}))) == of_hosts(scan(RECORDING))


@pytest.mark.parametrize("ending", ["zip", "tar.xz"])
def test_an_archive_in_a_mail(ending):
    def mail(files):
        message = EmailMessage()
        message.set_content("The logs are attached.")
        message.add_attachment(archive(ending, files), "application", "octet-stream", filename=f"logs.{ending}")
        return message.as_bytes()

    assert failures("-", stdin=mail({"StartLog": ONE, "MasterLog": TWO})) == {"here startd": 1, "here master": 2}
    assert "save it, and give that file" in refusal("scan", "-", stdin=mail(POOL), status=1)


@pytest.mark.parametrize("is_packed", [False, True])
def test_the_bundle_of_condor_gather_info_is_two_hosts(is_packed, tmp_path):
    names = {"ap/MasterLog": "MasterLog", "ap/SchedLog": "SchedLog.old"}
    names |= {"ep/MasterLog": "MasterLog.ep.example.org", "ep/StartLog": "StartLog"}
    apart = {name.replace("ep/", "ep.example.org/"): POOL[name] for name in names}
    folder, files = "cgi-carol-jid8.0-2024-06-03-09_00_00AM-UTC", {new: POOL[old] for old, new in names.items()}
    files = {f"{folder}/{name}": content for name, content in (files | {"8.0/job_ad": "ProcId = 0"}).items()}
    write(tmp_path, {f"{folder}.tar.gz": tgz(files)} if is_packed else files)
    bundle = scan(tmp_path / (f"{folder}.tar.gz" if is_packed else folder), "--host", "ap")
    assert of_hosts(bundle) == of_hosts(scan(write(tmp_path / "apart", apart)))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"MasterLog": TWO, "MasterLog.n07": refused_updates(1, minute=1)}, {"here master": 2}),
        ({"MasterLog": TWO, "MasterLog.save": ONE}, {"here master": 3}),
        ({"MasterLog": HEALTHY, "StartLog": TWO, "StartLog.SECOND": ONE}, {"here startd": 3}),
        ({"MasterLog": HEALTHY, "StartLog": TWO, "MasterLog.grid1": ONE}, {"here startd": 2, "grid1 master": 1}),
    ],
)
def test_not_every_tag_is_a_host(files, expected, tmp_path):
    assert failures(write(tmp_path, files)) == expected
