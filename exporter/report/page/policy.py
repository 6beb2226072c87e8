"""What a browser may load and run. The web server imports this at start, so it stays light."""

from __future__ import annotations

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

TEMPLATES = Path(__file__).parent.with_name("templates")
_SCRIPTS = ("start.js", "follow.js", "place.js", "copy.js")
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'"


@cache
def script() -> str:
    return "\n".join((TEMPLATES / name).read_text(encoding="utf-8") for name in _SCRIPTS)


@cache
def status_page_policy() -> str:
    """The page quotes logs, so only our own script may run, and it may ask only the page's own server."""
    digest = b64encode(sha256(script().encode()).digest()).decode()
    return f"{REPORT_POLICY}; script-src 'sha256-{digest}'; connect-src 'self'"
