"""Debian's Chromium, held open on a page as an admin would."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import sync_playwright

from exporter.web.status import StatusPage
from tests.support import need, run

PHONE, DESKTOP = {"width": 360, "height": 640}, {"width": 1100, "height": 800}
PATIENCE_MS = 60_000

# A word that takes two lines has boxes at two heights. Times and commands count as one word each.
# Only what is too long for a line of its own may break.
_BROKEN = r"""() => {
  const isBroken = (range) => {
    const boxes = [...range.getClientRects()].filter((box) => box.width);
    const start = range.startContainer, parent = start.parentElement || start;
    const box = parent.closest(".command, .named") || parent.closest("a, .long");
    const fillsLine = box && box.offsetWidth >= box.closest("p, li, td, div, summary, h1").offsetWidth - 30;
    return !fillsLine && boxes.some((box) => box.top >= boxes[0].bottom - 2);
  };
  const broken = [], range = document.createRange();
  const walker = document.createTreeWalker(document.getElementById("page"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    for (const word of walker.currentNode.data.matchAll(/(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d( UTC)?|\b\d+ s\b|\S+/g)) {
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (isBroken(range)) broken.push(word[0]);
    }
  }
  for (const command of document.querySelectorAll("code")) {
    range.selectNodeContents(command);
    if (isBroken(range)) broken.push(command.textContent);
  }
  return broken;
}"""
# These stick out of the page, or hide a part of what they hold. Only a wide table may scroll, and not on paper.
_CUT_OFF = """() => [...document.querySelectorAll("#page *:not(.skip)")]
  .filter((each) => matchMedia("print").matches || !each.closest(".wide"))
  .filter((each) => each.getBoundingClientRect().right > innerWidth + 1
    || (getComputedStyle(each).overflowX !== "visible" && each.scrollWidth > each.clientWidth + 1))
  .map((each) => each.outerHTML.slice(0, 80))"""


@contextmanager
def chromium():
    path = need("chromium", "chromium")
    with sync_playwright() as playwright:
        flags = ["--no-proxy-server", "--disable-gpu", "--disable-software-rasterizer"]  # An imitated GPU is slow.
        browser = playwright.chromium.launch(executable_path=path, args=flags, timeout=180_000)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def front(answer):
    """A server in front of the page, such as a proxy. `answer` gives the status and the body for a path and a query."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(*self.path.partition("?")[::2])
            self.send_response(status)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def page_of(made, query="", show_lines=True, **options):
    return 200, StatusPage(lambda: made, clock=lambda: made.now, **options).render(query, show_lines=show_lines)


def saved(logs, folder):
    file = folder / "report.html"
    file.write_text(run("diagnose", "--format", "html", logs).stdout, encoding="utf-8")
    return file.as_uri()


class Tab:
    """One open tab. `complaints` has what the browser refused or stumbled on, and `requests` all that it asked for."""

    def __init__(self, browser, url, size=PHONE, **options):
        self.page = browser.new_context(viewport=size, **options).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.complaints, self.requests, self.loads = [], [], []
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("console", lambda said: "Content Security" in said.text and self.complaints.append(said.text))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("load", lambda page: self.loads.append(page.url))
        self.page.goto(url)

    def wait_for_headline(self, tone, words):
        """The tab's title must say the same."""
        try:
            self.page.locator(f"h1.{tone}", has_text=words).wait_for()
        except PlaywrightTimeout:
            raise AssertionError(f"the page says: {self.first_screen()}") from None
        assert words in self.page.title()

    def wait_for_a_new_report(self):
        shown = self.page.get_attribute("#page", "data-made")
        self.page.locator(f'#page:not([data-made="{shown}"])').wait_for()

    def look_again(self):
        """The page asks at once when its tab comes to the front, which spares a test the pause."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def first_screen(self):
        """The text of the headline and of the paragraphs that show whole without scrolling."""
        return self.page.evaluate(
            """() => [...document.querySelectorAll("h1, p")]
                .filter((each) => each.offsetHeight && each.getBoundingClientRect().bottom + scrollY <= innerHeight)
                .map((each) => each.innerText).join("\\n")"""
        )

    def top_of(self, selector):
        return self.page.locator(selector).first.bounding_box()["y"]

    def assert_it_fits(self):
        assert self.page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth") <= 0
        assert not (cut_off := self.page.evaluate(_CUT_OFF)), cut_off
        assert not (broken := self.page.evaluate(_BROKEN)), broken

    def open_every_fold(self):
        self.page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true; })")
