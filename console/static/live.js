// A page fetches itself again, and swaps the parts marked data-live that have changed.
import { drawFigures } from "./figures.js";

const EVERY_MS = 2000;
const served = new WeakMap(); // each live part's markup as the server sent it
let latest = 0;

function adopt(root) {
  for (const part of [root, ...root.querySelectorAll("[data-live]")]) served.set(part, part.outerHTML);
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  drawFigures(root);
}

// Nothing is taken from under a person who is typing or listening.
function inUse(part) {
  const typed = (field) => field.value !== field.defaultValue || field === document.activeElement;
  const chosen = (option) => option.selected !== option.defaultSelected;
  return (
    [...part.querySelectorAll("input:not([type=hidden])")].some(typed) ||
    [...part.querySelectorAll("select option")].some(chosen) ||
    [...part.querySelectorAll("audio")].some((audio) => !audio.paused)
  );
}

function swap(part, fresh) {
  const controls = (root) => [...root.querySelectorAll("a, button, input, summary")];
  const focused = controls(part).indexOf(document.activeElement);
  const open = [...part.querySelectorAll("details")].map((details) => details.open);
  part.replaceWith(fresh);
  adopt(fresh);
  fresh.querySelectorAll("details").forEach((details, place) => (details.open = open[place] ?? false));
  // Focus stays only on the very same control, so that Enter cannot do something else.
  const successor = controls(fresh)[focused];
  if (successor?.outerHTML === controls(part)[focused]?.outerHTML && !successor?.form) successor?.focus({ preventScroll: true });
}

function merge(page, force) {
  const free = (part) => (force && part.contains(force)) || !inUse(part);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh) free(part) && part.remove();
    else if (fresh.outerHTML !== served.get(part) && free(part)) swap(part, fresh.cloneNode(true));
  }
  // New cards go below the others, so that no button moves under a finger.
  for (const fresh of page.querySelectorAll("[data-live-list] > *")) {
    if (document.getElementById(fresh.id)) continue;
    const added = fresh.cloneNode(true);
    document.getElementById(fresh.parentElement.id).lastElementChild.before(added);
    adopt(added);
  }
}

export async function refresh({ force = null } = {}) {
  const turn = ++latest;
  let reached = false;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
    if (response.redirected) return location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    reached = response.ok;
    if (reached && turn === latest) merge(page, force);
  } catch {
    // The banner below says so.
  }
  document.getElementById("offline").hidden = reached;
}

export async function start() {
  adopt(document.body);
  while (document.querySelector("[data-live]")) {
    await new Promise((wake) => setTimeout(wake, EVERY_MS));
    if (!document.hidden) await refresh();
  }
}
