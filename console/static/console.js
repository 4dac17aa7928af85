// Forms act through the API. See live.js for how pages keep up to date.
import { refresh, start } from "./live.js";

const toast = document.getElementById("toast");

function say(text, { problem = false, buttons = {} } = {}) {
  toast.className = problem ? "problem" : "";
  toast.replaceChildren(text[0].toUpperCase() + text.slice(1));
  for (const [label, act] of Object.entries({ ...buttons, Close: () => toast.replaceChildren() })) {
    toast.append(Object.assign(document.createElement("button"), { textContent: label, onclick: act }));
  }
}

async function call(method, url, body, type = "application/json") {
  try {
    const response = await fetch(url, { method, body, headers: { "Content-Type": type } });
    return { ok: response.ok, ...(response.status === 204 ? {} : await response.json()) };
  } catch {
    return { ok: false, detail: "the server is not answering: look in the history before you try again" };
  }
}

async function decide(method, url, fields, form) {
  const answer = await call(method, url, JSON.stringify(fields));
  if (!answer.ok) {
    const force = () => decide(method, url, { ...fields, force: true }, form);
    say(answer.detail, { problem: true, buttons: answer.can_force ? { "I am sure": force } : {} });
  } else if (form?.dataset.then) {
    return location.assign(destination(form.dataset.then));
  } else {
    const undo = () => decide("POST", `/api/v1/history/${answer.version}/undo`, {});
    say(answer.summary, { buttons: answer.undoes ? {} : { Undo: undo } });
    form?.reset();
  }
  await refresh({ force: answer.ok && form });
}

function destination(then) {
  const next = then === "next" ? new URLSearchParams(location.search).get("next") ?? "/" : then;
  const url = new URL(next, location.origin);
  return url.origin === location.origin ? url : "/";
}

function fieldsOf(form) {
  const fields = {};
  for (const { name, type, value, dataset } of form.querySelectorAll("input[name], select[name]")) {
    if (dataset.key) (fields[name] ??= {})[dataset.key] = Number(value);
    else if (type === "number") fields[name] = value === "" ? null : Number(value);
    else if (type === "datetime-local") fields[name] = new Date(value) / 1000;
    else fields[name] = value;
  }
  return fields;
}

async function importSettings(form, dryRun) {
  const file = form.elements.file.files[0];
  const answer = await call("POST", `/api/v1/settings.csv?dry_run=${dryRun}`, file, "text/csv");
  const lines = [answer.detail];
  if (answer.ok) {
    const changes = Object.entries(answer.changes);
    lines[0] = `${dryRun === "true" ? "Would change" : "Changed"} ${changes.length} motors.`;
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
  const { send = "{}", needs } = event.submitter?.dataset ?? {};
  if (needs && !form.elements[needs].value.trim()) return form.elements[needs].focus();
  form.ariaBusy = "true";
  if (form.dataset.action) await decide(...form.dataset.action.split(" "), { ...fieldsOf(form), ...JSON.parse(send) }, form);
  else await importSettings(form, event.submitter.value);
  form.ariaBusy = null;
});

document.addEventListener("click", async ({ target }) => {
  for (const url of target.dataset?.each?.trim().split(" ") ?? []) await decide("POST", url, {}, target.form);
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
