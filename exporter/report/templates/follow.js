// Keeps the status page current. It fetches the page again and changes only what differs, so that the visitor's
// scroll position, focus, selection and typing stay as they are.

// The pause and the patience together stay under 10 s.
const PAUSE_MS = 2500, PATIENCE_MS = 6500, GIVE_UP_MS = 20000;
const AMBER = "%23e09a1a";
let lastAnswer = Date.now(), lastHeadline = byId("headline").textContent, nextRound = null;

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patchChildren(old, fresh);
}

// Children are paired by id, or else in order with those of the same kind.
function patchChildren(old, fresh) {
  const keyOf = (node) => `${node.nodeName}#${node.id || ""}`;
  const spare = new Map();
  for (const node of [...old.childNodes].reverse()) {
    if (!spare.has(keyOf(node))) spare.set(keyOf(node), []);
    spare.get(keyOf(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.pop(), node]);
  for (const nodes of spare.values()) for (const node of nodes) node.remove();
  let place = old.firstChild;
  for (const [kept, node] of pairs) {
    if (kept) patch(kept, node);
    if (kept && kept === place) place = place.nextSibling;
    else old.insertBefore(kept || node, place);
  }
}

function keepFolds(fresh) {
  for (const fold of fresh.querySelectorAll("details")) {
    const known = byId(fold.id);
    const inside = [...fold.nextElementSibling.querySelectorAll("details")];
    // A finding that is being read may have moved under a new heading for its repeats.
    fold.open = known ? known.open : fold.open || inside.some((each) => byId(each.id)?.open);
  }
}

// What is being read stays where it is on the screen, even if something grows above it.
function keepingPlace(change) {
  const focused = document.activeElement;
  const topOf = (element) => element.getBoundingClientRect().top;
  const marks = scrollY > 0 ? [...document.querySelectorAll("main [id]")].filter((each) => each.offsetHeight) : [];
  const nearest = marks.map((each) => [each.id, topOf(each)]).sort((a, b) => Math.abs(a[1]) - Math.abs(b[1]));
  change();
  const [id, top] = nearest.find(([id]) => byId(id)?.offsetHeight) || [];
  if (id) scrollBy(0, topOf(byId(id)) - top);
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function show(fresh) {
  const page = fresh.getElementById("page");
  if (page.dataset.version !== byId("page").dataset.version) return location.reload();
  keepFolds(page);
  document.title = fresh.title;
  patch(byId("icon"), fresh.getElementById("icon"));
  keepingPlace(() => patch(byId("page"), page));
  lastAnswer = Date.now();
  lastHeadline = byId("headline").textContent;
}

function showNotice(...words) {
  byId("lost").replaceChildren(...words);
  byId("lost").hidden = false;
}

function timeOfReport() {
  return Object.assign(document.createElement("span"), { className: "whole", textContent: byId("page").dataset.made });
}

function showLost({ headline, why }) {
  const seconds = Math.round((Date.now() - lastAnswer) / 1000);
  const age = seconds < 120 ? `${seconds}\u00a0s` : `${Math.round(seconds / 60)}\u00a0minutes`;
  keepingPlace(() => {
    byId("page").className = "stale";
    byId("headline").className = "warn";
    byId("headline").textContent = document.title = headline;
    byId("icon").href = byId("icon").href.replace(/%23\w{6}/, AMBER);
    showNotice(`No report for ${age}: ${why}. The last, of `, timeOfReport(), `, said “${lastHeadline}”.`);
  });
}

function unanswered(why) {
  return { headline: `${byId("page").dataset.server} does not answer`, why };
}

function refused(status) {
  const why = `the request got HTTP status ${status}`;
  if (status === 401 || status === 403) return { headline: "Reload to log in again", why };
  // With these two, a proxy says that it cannot reach the server.
  if (status === 502 || status === 504) return unanswered(why);
  return { headline: `${byId("page").dataset.server} gives no report`, why };
}

// Gives the new page, or the words for why there is none.
async function ask() {
  try {
    // An address with a password in it cannot be fetched, so it is built anew.
    const address = location.origin + location.pathname + location.search;
    const answer = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(GIVE_UP_MS) });
    if (!answer.ok) return refused(answer.status);
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    return fresh.querySelector("#page > #footer") ? fresh : unanswered("something else answers at this address");
  } catch (error) {
    return unanswered(error.name === "TimeoutError" ? "the request hangs" : "the connection fails");
  }
}

async function follow() {
  nextRound = null;
  const impatience = setTimeout(showLost, PATIENCE_MS, unanswered("the request hangs"));
  const result = await ask();
  clearTimeout(impatience);
  nextRound = setTimeout(follow, PAUSE_MS);
  if (result instanceof Document) show(result);
  else showLost(result);
}

// Browsers slow the timers of a hidden tab, so it catches up as soon as it is looked at.
document.addEventListener("visibilitychange", () => {
  if (document.hidden || nextRound === null) return;
  clearTimeout(nextRound);
  follow();
});

if (location.protocol.startsWith("http")) {
  nextRound = setTimeout(follow, PAUSE_MS);
} else {
  // The browser has saved the page to a file, which has no server to lose.
  document.documentElement.classList.add("saved");
  showNotice("This is a saved copy. It shows how things were at ", timeOfReport(), ".");
}
