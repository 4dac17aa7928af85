// Forms act through the API. See live.js for how pages keep up to date.
//
// On a form:   data-action   the method and the URL; PATCH sends only the fields that were edited
//              data-confirm  a question to ask first
//              data-then     where to go afterwards
// On a button: data-send     JSON to send over the form's fields
//              data-needs    a field that must be filled, and in which Enter presses this button
//              data-only     the one field to send
//              data-each     URLs to send to, in place of the form's
import { FIELDS, editedIn, servedValue, subjectOf, valuesOf } from "./fields.js";
import { refresh, start } from "./live.js";
import { say } from "./messages.js";

const seen = new WeakMap(); // what each form was about when the person began on it

async function call(method, url, body, type = "application/json") {
  try {
    const response = await fetch(url, { method, body, headers: { "Content-Type": type } });
    return { ok: response.ok, ...(response.status === 204 ? {} : await response.json()) };
  } catch {
    return { ok: false, detail: "the server is not answering: look in the history before you try again" };
  }
}

async function decide(method, urls, values, form) {
  const done = [];
  for (const url of urls) {
    const answer = await call(method, url, JSON.stringify(values));
    if (!answer.ok) {
      const force = () => decide(method, urls.slice(done.length), { ...values, force: true }, form);
      say(answer.detail, { problem: true, buttons: answer.can_force ? { "I am sure": force } : {} });
      return refresh();
    }
    done.push(answer);
  }
  if (form?.dataset.then) return location.assign(destination(form.dataset.then));
  if (form) clearSent(form, values);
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
  const fields = method === "PATCH" ? editedIn(form) : [...form.querySelectorAll("input[name], select[name]")];
  const values = { ...valuesOf(fields.filter(({ name }) => !only || name === only)), ...JSON.parse(send) };
  if (method === "PATCH" && !Object.keys(values).length) return say("Nothing was changed");
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  await decide(method, each?.trim().split(" ") ?? [url], values, form);
}

async function importSettings(form, dryRun) {
  const file = form.elements.file.files[0];
  const answer = await call("POST", `/api/v1/settings.csv?dry_run=${dryRun}`, file, "text/csv");
  const lines = [answer.detail];
  if (answer.ok) {
    const changes = Object.entries(answer.changes);
    lines[0] = `${dryRun === "true" ? "Would change" : "Changed"} ${changes.length} motors.`;
    for (const warning of answer.warnings) lines.push(`! ${warning}`);
    if (answer.unknown_motors.length) lines.push(`Not heard from yet: ${answer.unknown_motors.slice(0, 50).join(", ")}`);
    for (const [motor, fields] of changes.slice(0, 200)) {
      lines.push(`${motor}: ${Object.entries(fields).map(([key, value]) => `${key} → ${value ?? ""}`).join(", ")}`);
    }
  }
  document.getElementById("imported").textContent = lines.join("\n");
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.role === "search") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    await (form.dataset.action ? act(form, event.submitter?.dataset ?? {}) : importSettings(form, event.submitter.value));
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
  if (others.length && first.dataset.needs !== field.name) event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  if (target.type !== "search") return;
  const query = new URLSearchParams(location.search);
  query.set("q", target.value);
  query.delete("offset");
  history.replaceState(null, "", `?${query}`);
  refresh();
});

start();
