"""Put a past into a running Prometheus, by its remote write protocol.

`promtool` would need gigabytes of text for a large pool, and would keep the series out of the head, whose memory is
to be measured. The protocol needs so little of Protocol Buffers and Snappy that both are written here.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping

from bench.servers import Prometheus

_HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}
_LONG_LITERAL = b"\xfc"  # in Snappy: bytes as they are, after their length in four bytes


def encode(labels: Mapping[str, str], samples: Iterable[tuple[int, float]]) -> bytes:
    """One series, with its times in seconds. Several are sent by joining them."""
    pairs = (_field(1, _field(1, name.encode()) + _field(2, labels[name].encode())) for name in sorted(labels))
    points = (_field(2, b"\x09" + struct.pack("<d", value) + b"\x10" + _varint(1000 * at)) for at, value in samples)
    return _field(1, b"".join([*pairs, *points]))


def send(prometheus: Prometheus, series: bytes) -> None:
    body = _varint(len(series)) + _LONG_LITERAL + struct.pack("<I", len(series) - 1) + series
    prometheus.post("/api/v1/write", body, _HEADERS)


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)
