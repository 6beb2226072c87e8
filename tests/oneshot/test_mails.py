"""Mails as people save them give the same page as the logs in them."""

import gzip
import html
import re
from email.message import EmailMessage
from email.policy import SMTP

import pytest

from exporter.parse.paste import MAX_PASTE
from tests.oneshot.samples import SCHEDD_LOG, START_LOG
from tests.oneshot.support import of_hosts, refusal, scan, write

LETTER = f"Hi all,\n\nSchedLog:\n{SCHEDD_LOG}\nStartLog:\n{START_LOG}\nAny ideas?\n"
TYPESET = re.sub('"(.*?)"', "\u201c\\1\u201d", LETTER)
GREPPED = re.sub("(?m)^(?=.)", "SchedLog:", SCHEDD_LOG) + re.sub("(?m)^(?=.)", "StartLog:", START_LOG)
LINES = html.escape(LETTER).splitlines()
IN_DIVS = "".join(f"<div>{line or '<br>'}</div>" for line in LINES)
IN_PARAGRAPHS = "".join(f"<p class=MsoNormal><span>{line or '&nbsp;'}<o:p></o:p></span></p>\n" for line in LINES)
ARCHIVE = """\
<!-- An archive of the list -->
<!DOCTYPE html>
<html><head><title>06/03/24 09:00:00 IO: Failed to read packet header</title><style>p {{ margin: 0 }}</style></head>
<body><h1>Jobs stay idle</h1><ul><li><em>From</em>: Carol</li></ul>
{}
<hr><a href="next.html">Next</a></body></html>
"""
LINKED = re.sub(r"\w+@[\w.]+\w", r'<a href="mailto:\g<0>">\g<0></a>', html.escape(LETTER))


def mail(text=LETTER, alternative=None, files=None, **how):
    made = EmailMessage()
    made["From"], made["Subject"] = "carol@example.net", "Jobs stay idle"
    made.set_content(text, **how)
    if alternative:
        made.add_alternative(alternative, subtype="html")
    for name, content in (files or {}).items():
        made.add_attachment(content, "application", "octet-stream", filename=name)
    return made


def forwarded():
    outer = mail("See below.\n")
    outer.add_attachment(mail(alternative=IN_DIVS, cte="base64"))
    return outer.as_bytes()


def mailbox(*mails):
    return b"".join(b"From carol@example.net Mon Jun  3 09:10:00 2024\n" + each.as_bytes() + b"\n" for each in mails)


SAVED = {
    **{cte: lambda cte=cte: mail(cte=cte).as_bytes() for cte in ("8bit", "base64", "quoted-printable")},
    "from Windows": lambda: mail(TYPESET, charset="cp1252", cte="quoted-printable").as_bytes(policy=SMTP),
    "a made-up charset": lambda: mail(cte="base64").as_bytes().replace(b"utf-8", b"unknown-8bit"),
    "grep's output": lambda: mail(GREPPED, cte="base64").as_bytes(),
    "text and html": lambda: mail(alternative=IN_DIVS).as_bytes(),
    "only html": lambda: mail(IN_DIVS, subtype="html", cte="base64").as_bytes(),
    "html of a word processor": lambda: mail(IN_PARAGRAPHS, subtype="html").as_bytes(),
    "an attachment": lambda: mail(SCHEDD_LOG, files={"StartLog.txt": START_LOG.encode("utf-16")}).as_bytes(),
    "only attachments": lambda: mail(
        "Hi,\n", files={"SchedLog.gz": gzip.compress(SCHEDD_LOG.encode()), "StartLog": START_LOG.encode()}
    ).as_bytes(),
    "a large picture": lambda: mail(files={"a.png": bytes(range(256)) * (MAX_PASTE // 256)}, cte="base64").as_bytes(),
    "forwarded": forwarded,
    "a mailbox": lambda: mailbox(mail("Hi,\n", "<p>Hi,</p>"), mail(cte="base64")),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return of_hosts(scan(write(tmp_path_factory.mktemp("logs"), {"SchedLog": SCHEDD_LOG, "StartLog": START_LOG})))


@pytest.mark.parametrize("name", ["Jobs stay idle.eml", "Errors in StartLog.eml"])
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_saved_mail(save, name, original, tmp_path):
    data = save()
    for path in (write(tmp_path, {name: data}), tmp_path / name, "-"):
        assert of_hosts(scan(path, stdin=data)) == original, path


@pytest.mark.parametrize(
    "body",
    [f"<pre>{LINKED}</pre>", "<br>\n".join(LINES), IN_DIVS.replace(" ", "&nbsp;"), IN_PARAGRAPHS],
    ids=["pre", "br", "div", "p"],
)
def test_a_page_of_an_archive(body, original, tmp_path):
    page = ARCHIVE.format(body).encode()
    for path in (write(tmp_path, {"msg00012.html": page}) / "msg00012.html", "-"):
        assert of_hosts(scan(path, stdin=page)) == original


@pytest.mark.parametrize("broken", ["<![if !lists]>", "<![what]>", f"&#{'9' * 5000};"], ids=["if", "section", "number"])
def test_broken_markup_costs_no_line(broken, original):
    assert of_hosts(scan("-", stdin=ARCHIVE.format(broken + IN_DIVS).encode())) == original


def test_a_page_beside_the_logs_is_not_counted_too(original, tmp_path):
    write(tmp_path, {"SchedLog": SCHEDD_LOG, "StartLog": START_LOG, "report.html": ARCHIVE.format(IN_DIVS)})
    assert of_hosts(scan(tmp_path)) == of_hosts(scan(*tmp_path.iterdir())) == original


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (START_LOG.encode("utf-16-le"), "its attachment StartLog is UTF-16 without a byte order mark"),
        (gzip.compress(START_LOG.encode())[:-20], "the gzip data is damaged"),
        (gzip.compress(b"\n" * (1 << 20)) * 65, "its attachment StartLog is too large"),
    ],
    ids=["utf-16", "cut short", "too large"],
)
def test_an_attachment_that_cannot_be_read_is_not_passed_over(content, cause, tmp_path):
    data = mail(SCHEDD_LOG, files={"StartLog": content}).as_bytes()
    for path in (write(tmp_path, {"mail.eml": data}) / "mail.eml", "-"):
        assert cause in refusal("diagnose", path, stdin=data, status=1)
