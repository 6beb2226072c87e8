"""Debian's Chromium, held open on a page as an admin would."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support import need

PHONE, DESKTOP = {"width": 360, "height": 640}, {"width": 1100, "height": 800}
PATIENCE_MS = 60_000

# A word that takes two lines has boxes at two heights. Times and commands count as one word each.
_BROKEN = r"""() => {
  const isBroken = (range) => {
    const boxes = [...range.getClientRects()].filter((box) => box.width);
    return boxes.some((box) => box.top >= boxes[0].bottom - 2);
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


@contextmanager
def chromium():
    path = need("chromium", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--no-proxy-server"], timeout=180_000)
        try:
            yield browser
        finally:
            browser.close()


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
        self.page.locator(f"h1.{tone}", has_text=words).wait_for()
        assert words in self.page.title()

    def wait_for_a_new_report(self):
        shown = self.page.get_attribute("#page", "data-made")
        self.page.locator(f'#page:not([data-made="{shown}"])').wait_for()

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
        assert self.page.evaluate(_BROKEN) == []

    def open_every_fold(self):
        self.page.evaluate("document.querySelectorAll('details').forEach((fold) => { fold.open = true; })")
