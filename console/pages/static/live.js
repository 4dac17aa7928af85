// A page fetches itself again, and updates the parts marked data-live.
import { guardClicks } from "./clicks.js";
import { editedIn } from "./fields.js";
import { drawFigures } from "./figures.js";
import { keep } from "./messages.js";
import { patch, remember } from "./patch.js";

const EVERY_MS = 2000;
const TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });
const liveParts = () => document.querySelectorAll("[data-live]:not([data-live] *)");
let latest = 0;

function decorate() {
  for (const time of document.querySelectorAll("time")) {
    const text = TIME.format(new Date(time.dateTime));
    if (time.textContent !== text) time.textContent = text;
  }
  drawFigures(document);
}

function titleOf(element) {
  const heading = element.closest(".card")?.querySelector("h2")?.cloneNode(true);
  heading?.querySelector(".badge")?.remove();
  return heading ? `“${heading.textContent.trim().replace(/\s+/g, " ")}”` : "A part of this page";
}

function merge(page) {
  const focused = document.activeElement;
  const playing = [...document.querySelectorAll("main audio")].filter((audio) => !audio.paused);
  const inUse = [...editedIn(document), ...playing].map((element) => [element, titleOf(element)]);
  for (const part of liveParts()) {
    const fresh = page.getElementById(part.id);
    if (fresh) patch(part, fresh);
    else part.remove();
  }
  const gone = inUse.filter(([element]) => !element.isConnected);
  for (const title of new Set(gone.map(([, title]) => title))) {
    keep(title, gone.filter(([, own]) => own === title).map(([element]) => element));
  }
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true }); // moving it drops the focus
  decorate();
}

export async function refresh() {
  const turn = ++latest;
  let response, page;
  try {
    response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
    if (response.ok) page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    // The banner below says so.
  }
  const loggedOut = Boolean(response?.redirected);
  if (loggedOut && !editedIn(document).length && !document.querySelector("#unsent > *")) return location.reload();
  guardClicks(() => {
    document.getElementById("offline").hidden = Boolean(page);
    document.getElementById("logged-out").hidden = !loggedOut;
    if (page && !loggedOut && turn === latest) merge(page);
  });
}

export async function start() {
  liveParts().forEach((part) => remember(part));
  decorate();
  while (liveParts().length) {
    await new Promise((wake) => setTimeout(wake, EVERY_MS));
    if (!document.hidden) await refresh();
  }
}
