// A click counts only on a button that has been where it is, with the same meaning, long enough to be read.
import { subjectOf } from "./fields.js";

const HOLD_MS = 800;
const releases = new WeakMap();

function survey() {
  const messages = [...document.querySelectorAll("#messages > *")].map((message) => [message, message.getBoundingClientRect()]);
  const subjects = new Map([...document.forms].map((form) => [form, subjectOf(form)]));
  const describe = (button) => {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    const covered = messages.some(
      ([message, box]) => !message.contains(button) && box.left < right && left < box.right && box.top < bottom && top < box.bottom,
    );
    return { covered, state: [Math.round(left), Math.round(top), button.textContent, subjects.get(button.form)].join("\n") };
  };
  return new Map([...document.querySelectorAll("button")].map((button) => [button, describe(button)]));
}

// Changes the page, and for a moment holds each button that came, moved, changed or was uncovered.
export function guardClicks(change) {
  const before = survey();
  change();
  for (const [button, now] of survey()) {
    const then = before.get(button);
    if (then?.state === now.state && (now.covered || !then.covered)) continue;
    button.ariaDisabled = "true";
    clearTimeout(releases.get(button));
    releases.set(button, setTimeout(() => (button.ariaDisabled = null), HOLD_MS));
  }
}

// `detail` counts a pointer's clicks in a row. It is 0 for a key, which goes where the focus is.
function ignoreStray(event) {
  const button = event.target.closest("button");
  if (button && event.detail > (button.ariaDisabled ? 0 : 1)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

document.addEventListener("click", ignoreStray, { capture: true });
