// Copies a command when its button is pressed.

const SAID_FOR_MS = 2500;
let unsay = null;

async function copy(command) {
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    return true;
  } catch {
    // Over plain HTTP there is no navigator.clipboard.
    return document.execCommand("copy");
  }
}

addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  byId("said").textContent = (await copy(target.previousElementSibling)) ? "Copied" : "Selected; copy it yourself";
  clearTimeout(unsay);
  unsay = setTimeout(() => byId("said").replaceChildren(), SAID_FOR_MS);
});
