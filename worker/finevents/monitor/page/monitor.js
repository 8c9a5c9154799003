// Keeps the blotter, the strip and the open event up to date. The URL holds the filters.

import { detail, element, row, setTimezone } from "./render.js";

const POLL_MS = 500;
const STRIP_MS = 2000;
const $ = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const rows = new Map(); // event id -> its row, oldest first
let setup;
let position = null; // the feed is asked for what comes after this, so an outage loses nothing

async function get(path) {
  // Against the origin, since fetch refuses an address that has the token in it.
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(10_000) });
  const body = await response.json();
  if (!response.ok) throw new RangeError(body.error);
  return body;
}

function showConnection(error) {
  const cause = error instanceof RangeError ? error.message : "the monitor does not answer";
  $("connection").textContent = error ? `not live: ${cause}` : "live";
  document.body.classList.toggle("stale", Boolean(error));
}

function showEvents({ snapshot, events }) {
  if (snapshot) {
    rows.clear();
    $("rows").replaceChildren();
  }
  for (const event of events) {
    const earlier = rows.get(event.id);
    if (earlier && Number(earlier.dataset.position) >= event.position) continue;
    const made = row(event);
    made.classList.toggle("fresh", !snapshot);
    earlier?.remove();
    rows.delete(event.id);
    rows.set(event.id, made);
    $("rows").prepend(made);
  }
  for (const id of [...rows.keys()].slice(0, -setup.rows)) {
    rows.get(id).remove();
    rows.delete(id);
  }
  $("empty").hidden = rows.size > 0;
  markOpenRow();
}

async function refreshEvents() {
  const [filters, after] = [location.search, position];
  const query = new URLSearchParams(filters);
  query.set("after", after ?? "");
  const answer = await get(`api/events?${query}`);
  if (filters !== location.search || after !== position) return; // overtaken meanwhile
  showEvents(answer);
  position = answer.position;
  // The open event may be outside the filter, so any change to the feed may be a change to it.
  if (position !== after && openId()) await refreshDetail();
}

const openId = () => location.hash.slice(1);

function markOpenRow() {
  for (const [id, made] of rows) made.classList.toggle("open", id === openId());
}

async function refreshDetail() {
  const id = openId();
  markOpenRow();
  const answer = id && (await get(`api/events/${encodeURIComponent(id)}`).catch(() => null));
  if (id !== openId()) return;
  const latest = answer?.revisions?.at(-1);
  $("detail").hidden = !latest;
  if (!latest || $("detail").dataset.position === String(latest.position)) return;
  $("detail").dataset.position = latest.position;
  $("detail").replaceChildren(...detail(answer, setup.types[latest.type]));
  $("detail").querySelector("article p mark")?.scrollIntoView({ block: "nearest" });
}

async function refreshStrip() {
  const strip = await get("api/strip").catch(() => ({}));
  const delay = strip.delay_seconds ?? null;
  $("rate").textContent = strip.events_per_minute ?? "–";
  $("delay").textContent = delay === null ? "–" : `${Math.round(delay * 1000)} ms`;
  $("waiting").textContent = strip.waiting ?? "–";
  $("workers").textContent = strip.workers ?? "–";
  $("dead").textContent = strip.dead_letters ?? "–";
  $("workers").classList.toggle("alarm", strip.workers === 0);
  $("dead").classList.toggle("alarm", strip.dead_letters > 0);
}

function readFiltersFromUrl() {
  const query = new URLSearchParams(location.search);
  for (const field of $("filters").elements) {
    if (field.type === "checkbox") field.checked = query.get(field.name) === field.value;
    else field.value = query.get(field.name) ?? "";
  }
}

function applyFilters(change) {
  change.preventDefault();
  const chosen = [...new FormData($("filters"))].filter(([, value]) => value);
  const url = new URL(location.href);
  url.search = new URLSearchParams(chosen);
  history.replaceState(null, "", url);
  position = null;
  refreshEvents().catch(showConnection);
}

function open(id) {
  const url = new URL(location.href);
  url.hash = id;
  history.replaceState(null, "", url);
  refreshDetail();
}

function openRow({ target }) {
  const id = target.closest("tr")?.dataset.id;
  if (id) open(id);
}

async function repeat(work, ms) {
  for (;;) {
    await work();
    await pause(ms);
  }
}

while (!(setup = await get("api/setup").catch(showConnection))) await pause(STRIP_MS);
setTimezone(setup.timezone);
$("clock").textContent = `Published (${setup.timezone})`;
for (const [value, label] of Object.entries(setup.types)) {
  $("filters").elements.type.append(element("option", { value }, `${value} ${label}`));
}
readFiltersFromUrl();

$("filters").addEventListener("change", applyFilters);
$("filters").addEventListener("submit", applyFilters);
$("rows").addEventListener("click", openRow);
$("rows").addEventListener("keydown", (press) => press.key === "Enter" && openRow(press));
$("detail").addEventListener("click", ({ target }) => target.id === "close" && open(""));
addEventListener("keydown", ({ key }) => key === "Escape" && open(""));
addEventListener("hashchange", refreshDetail);

repeat(() => refreshEvents().then(() => showConnection(null), showConnection), POLL_MS);
repeat(refreshStrip, STRIP_MS);
