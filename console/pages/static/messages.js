// What the page says at its foot: a decision's answer, and text whose form has gone.
import { guardClicks } from "./clicks.js";

const toast = document.getElementById("toast");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

export function say(text, { problem = false, buttons = {} } = {}) {
  const button = ([textContent, act]) => {
    const onclick = () => {
      guardClicks(() => toast.replaceChildren());
      act?.();
    };
    return make("button", { textContent, onclick });
  };
  guardClicks(() => {
    toast.className = problem ? "problem" : "";
    toast.replaceChildren(text[0].toUpperCase() + text.slice(1), ...Object.entries({ ...buttons, Close: null }).map(button));
  });
}

// Keeps the typed fields and playing sounds of something that has left the page, until it is closed.
export function keep(title, elements) {
  const notice = make("div", { className: "notice" });
  notice.append(make("b", { textContent: `${title} has changed or gone. See History for who did what.` }));
  for (const element of elements) {
    const label = element.ariaLabel ?? element.closest("label")?.firstChild.textContent;
    notice.append(element.play ? element : make("span", { textContent: `Not saved (${label}): ${element.value}` }));
  }
  notice.append(make("button", { textContent: "Close", onclick: () => guardClicks(() => notice.remove()) }));
  document.getElementById("unsent").append(notice);
}
