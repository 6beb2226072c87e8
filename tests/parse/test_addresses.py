import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exporter.parse.addresses import Peer, different_peers, merged, parse_any_peer, parse_peer

PEERS = {
    "<10.1.0.7:9618>": ("", "10.1.0.7", 9618),
    "<[FD00::7]:9618>": ("", "fd00::7", 9618),
    "<10.1.0.7:9618?addrs=10.1.0.7-9618+[fd00--7]-9618&alias=N07.example.net&noUDP&sock=startd_1_a>": ("n07.example.net", "10.1.0.7", 9618),
    "<192.168.0.7:4000?CCBID=10.1.0.1:9618%3falias%3dhead.example.net#17&PrivNet=lab>": ("", "192.168.0.7", 4000),
    "10.1.0.7": ("", "10.1.0.7", 0),
    "fd00::7": ("", "fd00::7", 0),
    "collector head.example.net": ("head.example.net", "", 0),
    "collector head:9620": ("head", "", 9620),
    "collector head.example.net <10.1.0.1:9618>": ("head.example.net", "10.1.0.1", 9618),
    "collector at <10.1.0.1:9618>": ("", "10.1.0.1", 9618),
    "startd slot1_2@n07.example.net <10.1.0.7:9618> for carol@example.net": ("n07.example.net", "10.1.0.7", 9618),
    "slot1@glidein_55@n07.example.net": ("n07.example.net", "", 0),
    "vm2@n07": ("n07", "", 0),
    "schedd carol@example.net": ("", "", 0),
    "carol@example.net (<10.1.0.2:9618>)": ("", "10.1.0.2", 9618),
    "daemon at <10.1.0.7:9618>": ("", "10.1.0.7", 9618),
    "STARTD <10.1.0.7:9618> on <10.1.0.7:40001>": ("", "10.1.0.7", 9618),
    "TOOL on <10.1.0.7:40001>": ("", "10.1.0.7", 40001),
    "< slot4@n07.example.net , 10.1.0.7 >": ("n07.example.net", "10.1.0.7", 0),
    "< n07.example.net >": ("n07.example.net", "", 0),
    "< My Pool - head@head , 10.1.0.1 >": ("", "10.1.0.1", 0),
    "unknown source": ("", "", 0),
    '"} evil{x="': ("", "", 0),
    "": ("", "", 0),
}  # fmt: skip


@pytest.mark.parametrize("text", PEERS)
def test_peer_texts(text):
    assert parse_peer(text.encode())[:3] == PEERS[text]


def either(*texts):
    """The first is the usual one, and comes most often."""
    return st.sampled_from([texts[0]] * len(texts) + list(texts))


names = either("N07.example.net", "n07", "10.1.0.8", "7up.example.net", "n07.", "n..7", "a" * 70, "glidein@n07", "")
near_the_usual_form = st.tuples(
    either("startd ", "", "collector ", "STARTD ", "daemon at "),
    st.one_of(
        st.just(""), st.tuples(either("slot1_2@", "slot@", "vm2@", "carol@", ""), names, st.just(" ")).map("".join)
    ),
    either("<10.1.0.7:9618", "<10.1.0:9618", "<n07:9618", "<[fd00::7]:9618", "<10.1.0.7:123456"),
    either("?addrs=10.1.0.7-9618", "", "?noUDP", "?addrs=x?alias=n08", "?alias=n09&addrs=x"),
    st.one_of(st.just(""), names.map("&alias={}".format)),
    either("&sock=startd_1_a>", ">", "", "&alias=n10>", "&x= slot1@n11>"),
    either("", " for carol", " for slot2@n12", " <10.1.0.9:9618>", "\r"),
).map("".join)


@settings(max_examples=1000)
@given(near_the_usual_form)
def test_the_quick_way_reads_a_peer_as_the_general_one_does(text):
    assert parse_peer(text.encode()) == parse_any_peer(text)


def test_a_peer_keeps_its_daemon_and_its_whole_address():
    peer = parse_peer(b"startd slot1@n07 <10.1.0.7:9618?sock=startd_1_a> for carol")
    assert (peer.daemon, peer.address) == ("startd", "<10.1.0.7:9618?sock=startd_1_a>")


@pytest.mark.parametrize(
    ("one", "other", "different"),
    [
        ("<10.1.0.7:9618>", "<10.1.0.8:9618>", True),
        ("<10.1.0.7:9618>", "<10.1.0.7:40001>", False),
        ("<10.1.0.7:9618?addrs=10.1.0.7-9618+[fd00--7]-9618>", "<[fd00::7]:9618>", False),
        ("<10.1.0.77:9618?addrs=10.1.0.77-9618>", "<10.1.0.7:9618>", True),
        ("collector head", "collector spare", True),
        ("collector head", "collector head.example.net", False),
        ("collector head", "<10.1.0.1:9618>", False),
        ("", "<10.1.0.1:9618>", False),
    ],
)
def test_peers_differ_only_on_evidence(one, other, different):
    first, second = parse_peer(one.encode()), parse_peer(other.encode())
    assert different_peers(first, second) == different_peers(second, first) == different


def test_loopback():
    assert [Peer(ip=ip).is_loopback for ip in ("127.0.1.1", "::1", "10.127.0.1", "")] == [True, True, False, False]


def test_two_lines_about_one_peer_add_up():
    peer = merged(parse_peer(b"collector head.example.net"), parse_peer(b"<10.1.0.1:9618>"))
    assert peer[:4] == ("head.example.net", "10.1.0.1", 9618, "collector")
