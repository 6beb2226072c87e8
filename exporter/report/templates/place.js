// Opens the finding that a link leads to, and keeps the visitor's folds, typing and place for the way back.

function openTarget() {
  const target = byId(location.hash.slice(1));
  for (let fold = target?.closest(".fold"); fold; fold = fold.parentElement.closest(".fold")) {
    fold.querySelector("details").open = true;
  }
  target?.scrollIntoView();
}

// The entry in the browser's history holds this, so each tab and each step back has its own.
function remember(typed = byId("filter-host").value) {
  const folds = Object.fromEntries([...document.querySelectorAll("details")].map((fold) => [fold.id, fold.open]));
  history.replaceState({ folds, typed, scrolled: scrollY }, "");
}

function recall({ folds, typed, scrolled }) {
  for (const fold of document.querySelectorAll("details")) fold.open = folds[fold.id] ?? fold.open;
  byId("filter-host").value = typed;
  scrollTo(0, scrolled);
}

const isBack = (shown) => shown.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";

addEventListener("pageshow", (shown) => (history.state && isBack(shown) ? recall(history.state) : openTarget()));
addEventListener("hashchange", () => history.state || openTarget());
addEventListener("click", ({ target }) => target.closest("a") && remember());
addEventListener("toggle", ({ target }) => target.contains(document.activeElement) && remember(), true);
// What was sent belongs to the next page, and this one keeps the filter that it shows.
addEventListener("submit", () => remember(byId("filter-host").defaultValue));
