import pytest

from exporter.parse.oserrors import socket_reason, stack_fault


@pytest.mark.parametrize(
    ("reason", "linux", "macos", "winsock"),
    [
        ("refused", 111, 61, 10061),
        ("closed", 104, 54, 10054),
        ("closed", 103, 53, 10053),
        ("closed", 102, 52, 10052),
        ("closed", 32, 32, 10058),
        ("closed", 107, 57, 10057),
        ("timeout", 110, 60, 10060),
        ("unreachable", 113, 65, 10065),
        ("unreachable", 112, 64, 10064),
        ("unreachable", 101, 51, 10051),
        ("unreachable", 100, 50, 10050),
        ("other", 98, 48, 10048),
        ("other", 105, 55, 10055),
        ("other", 11, 35, 10035),
    ],
)
def test_the_number_decides_on_every_system(reason, linux, macos, winsock):
    for number in (linux, macos, winsock):
        assert (
            socket_reason(b"(connect errno = %d)" % number) == socket_reason(b"errno=%d timed out" % number) == reason
        )


def test_with_no_number():
    assert [socket_reason(text) for text in (b"timed out after 20 seconds", b"errno=0", b"")] == ["timeout", "", ""]


@pytest.mark.parametrize(
    ("stack", "cause"),
    [
        (b"SECMAN:2004:Failed to create security session|SECMAN:2003:TCP connection failed", ("connect", "")),
        (b"SECMAN:2004:Failed to create security session|AUTHENTICATE:1003:Failed", ("auth", "authentication")),
        (b"SECMAN:2004:Server rejected our session id", ("session", "stale")),
        (b"AUTHENTICATE:1002:Failure performing handshake|AUTHENTICATE:1004:Failed", ("handshake", "closed")),
        (b"DAEMON:1:failed to start command|SECMAN:2010:Received", ("auth", "denied")),
        (b"SECMAN:2009:DENIED authorization of server", ("auth", "denied")),
        (b"SECMAN:9999:New in a later version", ("", "")),
    ],
)
def test_the_cause_in_an_error_stack(stack, cause):
    assert stack_fault(stack) == cause
