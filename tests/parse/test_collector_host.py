"""An entry of COLLECTOR_HOST means the address that HTCondor 25.14 takes from it."""

import pytest

from exporter.parse.collectorhost import parse_collector


@pytest.mark.parametrize(
    ("entry", "name", "ip", "port", "socket"),
    [
        ("Head.Example.NET.", "head.example.net", "", 9700, ""),
        ("head.example.net.:9620?sock=c2", "head.example.net", "", 9620, "c2"),
        ("collector:9618?sock=collector", "collector", "", 9618, "collector"),
        ("master?sock=C2", "master", "", 9700, "C2"),
        ("head:", "head", "", 9700, ""),
        ("head:0", "head", "", 0, ""),
        ("head?alias=other", "head", "", 9700, ""),
        ("10.1.0.1:9620?alias=CM.example.org.&sock=a%2db", "cm.example.org", "10.1.0.1", 9620, "a-b"),
        ("10.1.0.1?sock=a;alias=b", "b", "10.1.0.1", 9700, "a"),
        ("<10.1.0.1>", "", "10.1.0.1", 9700, ""),
        ("<head:9620>", "head", "", 9620, ""),
        ("<10.1.0.1:9618?addrs=10.1.0.1-9618+[fd00--1]-9618&noUDP&sock=c>", "", "10.1.0.1", 9618, "c"),
        ("[FD00:0:0::01]", "", "fd00::1", 9700, ""),
        ("fd00::1", "", "fd00::1", 9700, ""),
        ("<[::1]:9620?sock=x>", "", "::1", 9620, "x"),
    ],
)
def test_an_entry(entry, name, ip, port, socket):
    address = parse_collector(entry, 9700)
    assert (address, address.machine) == ((entry, name, ip, port, socket), name or ip)


def test_the_port_is_9618_unless_another_is_given():
    assert parse_collector("head").port == 9618


@pytest.mark.parametrize(
    "entry",
    ["", ":9618", "a:65536", "a:abc", "a:1-2", "a, b", "$(CONDOR_HOST)", "http://a", "a..b", "<a", "[1:2]", "a?\x1b"],
)
def test_an_entry_that_is_no_collector(entry):
    with pytest.raises(ValueError, match="write HOST or HOST:PORT"):
        parse_collector(entry)
