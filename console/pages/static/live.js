// A page fetches itself again, and updates the parts marked data-live.
import { guardClicks } from "./clicks.js";
import { TIME } from "./dom.js";
import { editedIn } from "./fields.js";
import { drawFigures } from "./figures.js";
import { keep } from "./messages.js";
import { patch, remember } from "./patch.js";

const EVERY_MS = 1000 * (document.querySelector("[data-every]")?.dataset.every ?? 2);
const OFFLINE = "The server is not answering. What you see may be out of date.";
const unsaved = () => editedIn(document).filter((field) => field.form?.dataset.action && field.type !== "password");
const liveParts = () => document.querySelectorAll("[data-live]:not([data-live] *)");
let latest = 0, heldUntil = 0;

function decorate() {
  for (const time of document.querySelectorAll("time")) {
    const text = TIME.format(new Date(time.dateTime));
    if (time.textContent !== text) time.textContent = text;
  }
  for (const option of document.querySelectorAll("option[data-time]")) {
    const label = [TIME.format(1000 * option.dataset.time), option.text].filter(Boolean).join(", ");
    if (option.label !== label) option.label = label;
  }
  drawFigures(document);
}

// Where the focus goes if its element does: to its card or row, else the next, else the one before.
// Never to a control, which the same key would then press.
function heirsOf(focused) {
  const stops = [...document.querySelectorAll("[data-stop]")];
  const place = stops.indexOf(focused?.closest("[data-stop]"));
  return place < 0 ? null : [...stops.slice(place), ...stops.slice(0, place).reverse()];
}

function titleOf(element) {
  const heading = element.closest(".card")?.querySelector("h2")?.cloneNode(true);
  heading?.querySelector(".badge")?.remove();
  return heading ? `“${heading.textContent.trim().replace(/\s+/g, " ")}”` : "A part of this page";
}

function merge(page) {
  const focused = document.activeElement, heirs = heirsOf(focused);
  const playing = [...document.querySelectorAll("main audio")].filter((audio) => !audio.paused);
  const inUse = [...unsaved(), ...playing].map((element) => [element, titleOf(element)]);
  for (const part of liveParts()) {
    const fresh = page.getElementById(part.id);
    if (fresh) patch(part, fresh);
    else part.remove();
  }
  const gone = inUse.filter(([element]) => !element.isConnected);
  for (const title of new Set(gone.map(([, title]) => title))) {
    keep(title, gone.filter(([, own]) => own === title).map(([element]) => element));
  }
  if (!focused?.isConnected) heirs && (heirs.find((heir) => heir.isConnected) ?? document.querySelector("[data-stop]"))?.focus();
  else if (focused !== document.activeElement) focused.focus({ preventScroll: true }); // moving it drops the focus
  decorate();
}

// A decision that leads to another page may end this one, which must not then show as an error.
export function hold() {
  heldUntil = Date.now() + 10_000;
  latest++;
}

export async function refresh() {
  heldUntil = 0;
  const turn = ++latest;
  let response, page;
  try {
    response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // The banner below says so.
  }
  const loggedOut = Boolean(response?.redirected);
  if (loggedOut && !unsaved().length && !document.querySelector("#unsent > *")) return location.reload();
  if (turn !== latest) return;
  const problem = page && response.ok ? null : page?.getElementById("problem")?.textContent ?? OFFLINE;
  guardClicks(() => {
    Object.assign(document.getElementById("offline"), { hidden: !problem }, problem && { textContent: `✕ ${problem}` });
    document.getElementById("logged-out").hidden = !loggedOut;
    if (!problem && !loggedOut) merge(page);
  });
}

export async function start() {
  liveParts().forEach((part) => remember(part));
  decorate();
  while (liveParts().length) {
    await new Promise((wake) => setTimeout(wake, EVERY_MS));
    if (!document.hidden && Date.now() > heldUntil) await refresh();
  }
}
