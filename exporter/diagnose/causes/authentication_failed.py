"""Two daemons share no method or credential by which one can prove who it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose.hypothesis import Hypothesis
from exporter.diagnose.rejections import Side, rejections
from exporter.model.pool import Pool

_BY_METHOD = {
    "IDTOKENS": {Side.CLIENT: ["client_token", "new_token"], Side.SERVER: ["server_token"]},
    "PASSWORD": {Side.CLIENT: ["client_password"], Side.SERVER: ["server_password"]},
    "SSL": {Side.CLIENT: ["client_ssl"], Side.SERVER: ["server_ssl"]},
}
# A client offers no token of another trust domain, so a server that changed its own sees only FS too.
_WITHOUT_METHOD = {
    Side.CLIENT: ["no_token", "new_token", "other_method"],
    Side.SERVER: ["server_token", "other_method"],
}


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for each in rejections(pool, "authentication"):
        if not each.is_broken:
            sides = [each.side] if each.is_sure else sorted(Side, key=lambda side: side is not each.side)
            variants = [name for side in sides for name in _mending(side, each.methods)]
            yield replace(each.told, variants=["which_side"] * (not each.is_sure) + variants)


def _mending(side: Side, methods: list[str] | None) -> list[str]:
    if methods is None:
        return ["other_method"]
    known = (name for method in methods for name in _BY_METHOD.get(method, {}).get(side, ["other_method"]))
    return list(known) or _WITHOUT_METHOD[side]
