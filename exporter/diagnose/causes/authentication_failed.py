"""Authentication failed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose.case import Case
from exporter.diagnose.cause import Cause, Turn, Variant, joined
from exporter.diagnose.clues.rejections import Side, rejections
from exporter.diagnose.finding import Finding

_WHICH_SIDE = Variant(
    when="it is not known which side is at fault",
    steps=(
        "On {server}, `condor_status -master -af Name 'time()-LastHeardFrom'` shows which hosts still report: their "
        "age is under 300 s. If other clients do, mend {client}. If none does, mend {server}.",
    ),
)
_NO_TOKEN = Variant(
    when="the client has no token to offer",
    steps=(
        "On {client}, as root, `condor_token_list` must show a token whose issuer (`iss`) is what `condor_config_val "
        "TRUST_DOMAIN` gives on {server}.",
    ),
)
_CLIENT_TOKEN = Variant(
    when="one client's token is rejected (IDTOKENS)",
    steps=(
        "On {client}, as root, `condor_token_list` shows each token's end (`exp`), issuer (`iss`) and key (`kid`). "
        "The issuer must be what `condor_config_val TRUST_DOMAIN` gives on {server}. Compare the clocks too.",
    ),
)
_NEW_TOKEN = Variant(
    when="the client needs a new token",
    steps=(
        "For a new token, run `condor_token_create -identity condor@$(condor_config_val UID_DOMAIN)` on {server} as "
        "root, or with the identity that your ALLOW settings expect. On {client}, save it for root alone in the "
        "folder that `condor_config_val SEC_TOKEN_SYSTEM_DIRECTORY` names.",
    ),
)
_SERVER_TOKEN = Variant(
    when="the server rejects everybody's token (IDTOKENS)",
    steps=(
        "On {server}, `ls -lL $(condor_config_val SEC_TOKEN_POOL_SIGNING_KEY_FILE)` shows when the signing key "
        "changed. A new key voids every token, so put the old one back, or issue all tokens anew.",
        "On {server}, `condor_config_val -v TRUST_DOMAIN` must still be the tokens' issuer. On {client}, as root, "
        "`condor_token_list` shows it as `iss`, and as `exp` whether they have run out.",
    ),
)
_COMPARE_PASSWORDS = "Compare `sha256sum $(condor_config_val SEC_PASSWORD_FILE)`, as root, on {client} and {server}."
_CLIENT_PASSWORD = Variant(
    when="one client's pool password is rejected (PASSWORD)",
    steps=(_COMPARE_PASSWORDS, "If the file on {client} is the odd one, replace it. Only root may read it."),
)
_SERVER_PASSWORD = Variant(
    when="the server rejects everybody's pool password (PASSWORD)",
    steps=(
        "On {server}, `ls -lL $(condor_config_val SEC_PASSWORD_FILE)` shows when the pool password changed. Put the "
        "old one back, or copy the new one to every host. Only root may read it.",
        _COMPARE_PASSWORDS,
    ),
)
_CLIENT_SSL = Variant(
    when="SSL fails for one client",
    steps=(
        "On {client}, `condor_config_val -dump AUTH_SSL_CLIENT` names the authorities that it trusts, and its own "
        "certificate. Check that they include the server's authority, that nothing has expired, and the clock.",
    ),
)
_SERVER_SSL = Variant(
    when="SSL fails for everybody",
    steps=(
        "On {server}, `condor_config_val AUTH_SSL_SERVER_CERTFILE` names its certificate. Feed that file to `openssl "
        "x509 -noout -dates -subject -issuer`, and renew it if it has expired or is for another name.",
    ),
)
_OTHER_METHOD = Variant(
    when="another method fails, or the logs name none",
    steps=(
        "Compare `condor_config_val -dump AUTHENTICATION_METHODS` on {client} and {server}. They need one in common, "
        "and each needs its credential for it: for IDTOKENS, `condor_token_list` as root shows the client's. Compare "
        "the clocks too.",
    ),
)
_BY_METHOD = {
    "IDTOKENS": {Side.CLIENT: joined(_CLIENT_TOKEN, _NEW_TOKEN), Side.SERVER: _SERVER_TOKEN},
    "PASSWORD": {Side.CLIENT: _CLIENT_PASSWORD, Side.SERVER: _SERVER_PASSWORD},
    "SSL": {Side.CLIENT: _CLIENT_SSL, Side.SERVER: _SERVER_SSL},
}
# A client offers no token of another trust domain, so a server that changed its own sees only FS too.
_WITHOUT_METHOD = {
    Side.CLIENT: joined(_NO_TOKEN, _NEW_TOKEN, _OTHER_METHOD),
    Side.SERVER: joined(_SERVER_TOKEN, _OTHER_METHOD),
}


def _find(case: Case) -> Iterator[Finding]:
    for finding, side, is_sure, methods in rejections(case, "authentication"):
        sides = [side] if is_sure else [side, *(each for each in Side if each is not side)]
        variants = [_mending(each, methods) for each in sides]
        yield replace(finding, variant=joined(None if is_sure else _WHICH_SIDE, *variants))


def _mending(side: Side, methods: list[str] | None) -> Variant:
    if methods is None:
        return _OTHER_METHOD
    if not methods:
        return _WITHOUT_METHOD[side]
    return joined(*(_BY_METHOD[method][side] if method in _BY_METHOD else _OTHER_METHOD for method in methods))


CAUSE = Cause(
    id="authentication_failed",
    title="Authentication failed",
    meaning=(
        "Two daemons share no method or credential by which one can prove who it is. Check the token, pool "
        "password or certificate, and the clocks."
    ),
    fits_dead_machine=False,
    find={Turn.REJECTIONS: _find},
    variants=(
        _WHICH_SIDE,
        _NO_TOKEN,
        _CLIENT_TOKEN,
        _NEW_TOKEN,
        _SERVER_TOKEN,
        _CLIENT_PASSWORD,
        _SERVER_PASSWORD,
        _CLIENT_SSL,
        _SERVER_SSL,
        _OTHER_METHOD,
    ),
    steps=(
        "Run `condor_reconfig` on the host that you mended.",
        (
            "On {client}, as root, `condor_ping -debug:D_SECURITY -address '{address}' DAEMON` shows each method "
            "tried, and whether it works now.",
            "On {client}, as root, `condor_ping -debug:D_SECURITY -type COLLECTOR DAEMON` shows each method tried "
            "with the collector, and whether it works now.",
        ),
    ),
)
