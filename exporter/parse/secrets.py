"""Make log text safe to keep and to show."""

from __future__ import annotations

import re

from exporter.parse import jobwords

KEPT_TEXT = 1024  # An event keeps this many bytes of its line.

# A claim id is <address>#birthdate#sequence#secret. Session settings in brackets, with any text, can lead the secret.
# A mail's wrapping, or a sender's XXXX, can get into the two numbers. A colon there shows a list of brokers instead.
_CLAIM_SECRET = re.compile(rb"(#[^#()<>:]{1,24}#[^#()<>:]{1,16}#)(?!\.\.\.)(?:\s*\[[^\]]*\]?)?[^)]*")
HASH, _PERCENT = b"#%"

# Most lines have none of these. To look for each in a lower-case str is far quicker than one regular expression.
_HINTS = (
    "://",
    ":\\/",
    "%2f%2f",
    "eyj",
    "bearer",
    "authorization",
    "pass",
    "secret",
    "token",
    "key",
    "sig",
    "credential",
)
# A line has no secret unless it has a `HASH`, or one of these in either case.
SIGNS_OF_SECRETS = tuple(hint.encode() for hint in (*_HINTS, *jobwords.HINTS))

# To stay linear in time, each pattern below either consumes what it has searched, or searches a bounded stretch.
_USER_INFO = re.compile(
    rb"""(://|:\\/\\/)(?:
        [^\s/?]*(?=@(?!sha256:))  # An image's digest follows an @ too.
      | [^\s/?:@\[]*+:(?!\d++[/?])[^\s@]{1,128}+(?=@(?!sha256:))  # The password has a bare / or ?.
      | (?<!docker://)(?<!oras://)[^\s/?:@\[]*+:(?!\d{1,5}\W*+$)[^\s/@]++(?=\s*+$)  # The line ends before the @.
    )""",
    re.VERBOSE,
)
_ENCODED_USER_INFO = re.compile(
    rb"(%3A%2F%2F)(?:(?:(?!%2F)[^\s/&])*(?=%40|@)|[\w.-]*+%3A(?!\d{1,5}$)(?:(?!%2F)\S)++$)", re.IGNORECASE
)
_URL = re.compile(rb"""((?:://|:\\/\\/)[^\s?]*+\??)([^\s"<>|]*+)""")
_ENCODED_URL = re.compile(rb"""(%3A%2F%2F(?:(?!%3F)[^\s&])*+(?:%3F)?)([^\s"<>|&]*+)""", re.IGNORECASE)
_PARAMETER_NAME = re.compile(rb"[\w.;\[\]-]{1,40}=(?=[^=])")
_JWT = re.compile(rb"eyJ(?:(?<![A-Za-z]eyJ)|(?<=%[0-9A-Fa-f]{2}eyJ))[\w-]{6,}+(?:(?:\.|%2[Ee])[\w-]++)*+")

_QUOTE = rb"""(?:\\?["']|%2[27])"""
# A bare value ends at a space, or where the next pair or the next entry of an error stack begins.
_VALUE = re.compile(
    rb"""(?P<quote>["'])(?P<quoted>(?:\\.?|(?!(?P=quote)).)*+)
      | (?P<escape>\\["']|%2[27])(?P<escaped>(?:(?!(?P=escape)).)*+)
      | (?P<bare>(?:(?![&;,][\w.-]{1,40}=[^=\s]|\|[A-Z_]{1,20}:)\S)*+)""",
    re.VERBOSE,
)
_CLOSERS = b"\"'),;:|]}>"
_LEAD = re.compile(
    rb"""(?=[abckpst])(?:  # Most places are ruled out by their letter.
        (?:bearer|authorization%(quote)b?(?:[:=]|%%3[AD])(?:\ |%%20)?%(quote)b?(?:basic|token|negotiate))
            (?:[ \t]++|%%20|\+)
      | (?:(?P<password>pass(?:word|wd|phrase)|(?<![a-z])pass|secret)|token|key|signature|credential|(?<=[?&])sig)s?
            (?P<suffix>(?-i:[_\d-]|(?<=[a-z])[A-Z])[\w-]{0,30}+)?
            (?:%(quote)b?[ \t]{0,8}+(?:=>|==?|%%3D|(?P<colon>:(?!:)|%%3A))(?P<gap>(?:[ \t]|%%20)*+)
              | (?P<option>[ \t]++)))"""
    % {b"quote": _QUOTE},
    re.VERBOSE | re.IGNORECASE,
)
_OPTION = re.compile(rb"(?<![\w-])--?(?:[a-z]++-){0,3}$")
# Such a key says where a secret is, or what it is like.
_ABOUT_A_SECRET = re.compile(
    rb"(?:file|dir|directory|path|name|type|methods?|length|len|size|count|lifetime|expiration|issuer|timeout|cache)$",
    re.IGNORECASE,
)
_NO_SECRET = re.compile(
    rb"""(?:-?\d{1,3}|\d{1,9}\.-?\d{1,5}|(?i:true|false|yes|no|not|none|\(?null|undefined|errno(?:=\d+)?|error|warning
          |failed|invalid|expired|missing|empty|unknown|unable|cannot|can't|could|denied|quitting|tokens?|password
          |auth|authentication|bearer))\.?
      | (?:~|\.{1,2})?/[a-z_.][a-z\d_.-]*/[^\s+=]*|[A-Za-z]:\\.*|<[\d\[][^>]*+.*|\.\.\.""",
    re.VERBOSE,
)
_PORT_OR_CODE = re.compile(rb"-?\d{1,5}(?![\w!#$%*+@^-])")
_SENTENCE = re.compile(rb"[A-Za-z][a-z'/-]{0,19}[,:]? [\w'\"(</]|[A-Z]{2,12}[,:]? [a-z]|[A-Z_]{2,20}:-?\d+:|\(errno")


def cut_secrets(line: bytes) -> bytes:
    """Put `...` in the place of each secret, and of a job's arguments. To cut a line again changes nothing."""
    lowered = line.lower().decode("latin-1")
    for hint in jobwords.HINTS:
        if hint in lowered:
            line = jobwords.cut_job_words(line)
            break
    if HASH in line:
        line = cut_claim_ids(line)
    for hint in _HINTS:
        if hint in lowered:
            break
    else:
        return line
    line = _URL.sub(_cut_query, _USER_INFO.sub(rb"\1...", line))
    if _PERCENT in line:
        line = _ENCODED_URL.sub(_cut_query, _ENCODED_USER_INFO.sub(rb"\1...", line))
    return _cut_named_values(_JWT.sub(b"...", line))


def cut_claim_ids(line: bytes) -> bytes:
    """This is all that `cut_secrets` does to a line that has none of the SIGNS_OF_SECRETS."""
    return _CLAIM_SECRET.sub(rb"\1...", line)


def _cut_query(url: re.Match[bytes]) -> bytes:
    """Any parameter can be what signs a URL, so only their names stay."""
    query = url[2].rstrip(_CLOSERS)
    if not query:
        return url[0]
    names = (_PARAMETER_NAME.match(parameter) for parameter in query.split(b"&"))
    return url[1] + b"&".join((name[0] if name else b"") + b"..." for name in names) + url[2][len(query) :]


def _cut_named_values(line: bytes) -> bytes:
    pieces, copied, at = [], 0, 0
    while lead := _LEAD.search(line, at):
        at = lead.end()
        if not _leads_a_value(lead):
            continue
        found = _VALUE.match(line, at)
        assert found and found.lastgroup
        value, start, at = found[found.lastgroup], found.start(found.lastgroup), found.end()
        if found.lastgroup == "bare":
            value = value.rstrip(_CLOSERS)
        if value and not _NO_SECRET.fullmatch(value):
            pieces += [line[copied:start], b"..."]
            copied = start + len(value)
    return b"".join([*pieces, line[copied:]])


def _leads_a_value(lead: re.Match[bytes]) -> bool:
    line, start, end = lead.string, lead.start(), lead.end()
    if lead["suffix"] and _ABOUT_A_SECRET.search(lead["suffix"]):
        return False
    if lead["option"]:
        return bool(_OPTION.search(line, max(0, start - 40), start)) and not line.startswith(b"-", end)
    if not lead["colon"]:
        return True
    if not lead["gap"]:  # This is how a host has its port, and an error stack its code.
        return not _PORT_OR_CODE.match(line, end)
    # HTCondor puts a colon between a subject and a sentence. After "password", only a capital shows a sentence,
    # unless the word is the name of the method or of a file.
    is_label = lead["password"] and not lead["password"].isupper() and line[start - 1 : start] not in (b"/", b".")
    return not _SENTENCE.match(line, end) or bool(is_label and line[end : end + 1].islower())


def printable(text: str) -> str:
    """Replace control and format characters, so that text cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def display(line: bytes) -> str:
    """A line that is as long as an event can keep was cut there, and gets a mark."""
    text = printable(cut_secrets(line).decode(errors="replace").rstrip())
    return text.removesuffix("\ufffd").removesuffix("...") + "..." if len(line) >= KEPT_TEXT else text
