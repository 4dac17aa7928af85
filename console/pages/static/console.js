// Forms act through the API. See live.js for how pages keep up to date.
//
// On a form:   data-action   the method and the URL; PATCH sends only the fields that were edited
//              data-confirm  a question to ask first
//              data-then     where to go afterwards
//              data-secret   what to call a secret that comes back
// On a button: data-send     JSON to send over the form's fields
//              data-needs    a field that must be filled, and in which Enter presses this button
//              data-default  Enter in any field presses this button
//              data-only     the one field to send
//              data-each     URLs to send to, in place of the form's
import { call } from "./api.js";
import { FIELDS, editedIn, servedValue, subjectOf, valuesOf } from "./fields.js";
import "./filters.js";
import { hold, refresh, start } from "./live.js";
import { reveal, say } from "./messages.js";
import { upload } from "./uploads.js";

const seen = new WeakMap(); // what each form was about when the person began on it

async function decide(method, urls, values, form) {
  const done = [];
  if (form?.dataset.then) hold();
  for (const url of urls) {
    const answer = await call(method, url, JSON.stringify(values));
    if (!answer.ok) {
      const again = (changes) => () => {
        if (changes.name) form.elements.name.value = changes.name;
        return decide(method, urls.slice(done.length), { ...values, ...changes }, form);
      };
      const names = answer.did_you_mean?.map((name) => [`Use “${name}”`, again({ name })]);
      const choices = names ? [...names, ["It is another fault", again({ new_name: true })]] : [["I am sure", again({ force: true })]];
      say(answer.detail, { problem: true, buttons: answer.can_force ? Object.fromEntries(choices) : {} });
      return refresh();
    }
    done.push(answer);
  }
  if (form?.dataset.then) return location.assign(destination(form.dataset.then));
  if (form) clearSent(form, values);
  if (done[0].secret) reveal(form.dataset.secret, done[0].secret);
  const undo = () => decide("POST", done.map(({ version }) => `/api/v1/history/${version}/undo`).reverse(), {});
  const undoable = done.every((answer) => !answer.undoes && answer.can_undo !== false);
  say(done[0].summary + (done.length > 1 ? `, and ${done.length - 1} more` : ""), { buttons: undoable ? { Undo: undo } : {} });
  return refresh();
}

// Text that was not part of the decision stays.
function clearSent(form, values) {
  for (const field of form.querySelectorAll(FIELDS)) {
    if (valuesOf([field])[field.name] === values[field.name]) field.value = servedValue(field);
  }
}

function destination(then) {
  const next = then === "next" ? new URLSearchParams(location.search).get("next") ?? "/" : then;
  const url = new URL(next, location.origin);
  return url.origin === location.origin ? url : "/";
}

async function act(form, { send = "{}", needs, only, each }) {
  if (needs && !form.elements[needs].value.trim()) return form.elements[needs].focus();
  const subject = seen.get(form) ?? subjectOf(form);
  seen.set(form, subjectOf(form));
  if (subject !== subjectOf(form)) {
    return say("This card has changed since you began on it, so nothing was sent. Look at it, then try again.", { problem: true });
  }
  const [method, url] = form.dataset.action.split(" ");
  const fields = method === "PATCH" ? editedIn(form) : [...form.querySelectorAll("input[name], select[name], textarea[name]")];
  const values = { ...valuesOf(fields.filter(({ name }) => !only || name === only)), ...JSON.parse(send) };
  if (method === "PATCH" && !Object.keys(values).length) return say("Nothing was changed");
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  await decide(method, each?.trim().split(" ") ?? [url], values, form);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.ariaBusy || "filter" in form.dataset) return;
  form.ariaBusy = "true";
  try {
    await (form.dataset.action ? act(form, event.submitter?.dataset ?? {}) : upload(form));
  } finally {
    form.ariaBusy = null;
  }
});

for (const type of ["focusin", "pointerdown"]) {
  document.addEventListener(type, ({ target }) => {
    const form = target.closest("form");
    if (form && !(seen.has(form) && editedIn(form).length)) seen.set(form, subjectOf(form));
  });
}

// A browser takes Enter in any field for the form's first button, which may be one of many decisions.
document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key !== "Enter" || field.type !== "text") return;
  const [first, ...others] = field.form?.querySelectorAll("button") ?? [];
  if (others.length && first.dataset.needs !== field.name && !("default" in first.dataset)) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) print();
  if (!target.matches("[data-copy]")) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  say(document.execCommand("copy") ? "copied" : "it is selected: copy it now"); // which works without TLS too
});

start();
