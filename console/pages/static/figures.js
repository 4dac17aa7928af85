// Figures are fetched and drawn as they come into view.
import { guardClicks } from "./clicks.js";

const REFRESH_MS = 20_000;
let plotly;

function loadPlotly() {
  return (plotly ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(document.createElement("script"), { src: "/static/plotly.js", onload, onerror })),
  ));
}

async function draw(holder) {
  if (!holder.isConnected) return;
  if ("refresh" in holder.dataset) setTimeout(draw, REFRESH_MS, holder);
  const [response] = await Promise.all([fetch(holder.dataset.figures), loadPlotly()]);
  const all = await response.json();
  const figures = holder.dataset.order.split(" ").map((name) => all[name]).filter(Boolean);
  guardClicks(() => {
    holder.style.display = figures.length ? "" : "none";
    while (holder.children.length < figures.length) holder.append(document.createElement("div"));
  });
  figures.forEach(({ data, layout }, place) => {
    if (layout.xaxis.type === "date") for (const line of data) line.x = line.x.map((ms) => new Date(ms));
    Plotly.react(holder.children[place], data, { ...layout, uirevision: 1 }, { responsive: true, displayModeBar: false });
  });
}

const watched = new WeakSet();
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    draw(target);
  }
});

export function drawFigures(root) {
  for (const holder of root.querySelectorAll("[data-figures]")) {
    if (!watched.has(holder)) watcher.observe(holder);
    watched.add(holder);
  }
}
