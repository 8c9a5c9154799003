// Events and articles as elements. Strings only ever become text nodes, never markup.

const BOUNDS = { max: "≤", min: "≥", approx: "≈" };
let clock;

export function setTimezone(timeZone) {
  clock = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);
const line = (...cells) => element("tr", {}, cells.map((cell) => element("td", {}, cell)));
const time = (iso) => (iso ? clock.format(new Date(iso)) : "–");
const status = (event) => span(`status ${event.status}`, event.status);

// Values are exact decimal strings, and would lose digits as numbers.
const grouped = (digits) => digits.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en"));

function value(argument) {
  if (argument.value === null) return `“${argument.text}”`;
  const ends = [argument.value, argument.value_max].filter(Boolean);
  const shown = (BOUNDS[argument.bound] ?? "") + (argument.unit ? ends.map(grouped) : ends).join("–");
  if (argument.unit === "percent") return `${shown}%`;
  return argument.unit ? `${shown} ${argument.unit}` : shown;
}

function summary(event) {
  return Object.entries(event.arguments).map(([role, values]) =>
    span("argument", span("role", role), " ", values.map(value).join(", ")),
  );
}

function tags(event) {
  const words = [
    event.action !== "created" && event.action,
    !event.novel && "repeat",
    event.cause !== "live" && event.cause,
  ];
  return words.filter(Boolean).map((word) => span(`tag ${word}`, word));
}

export function row(event) {
  const symbols = new Set(event.securities.map((security) => security.symbol));
  const made = line(
    time(event.published_at),
    [...symbols].map((symbol) => element("div", {}, symbol)),
    event.type,
    status(event),
    event.confidence.toFixed(2),
    [...summary(event), ...tags(event)],
  );
  Object.assign(made.dataset, { id: event.id, position: event.position });
  made.className = event.action;
  made.tabIndex = 0;
  return made;
}

function highlighted(text, field, event) {
  const roles = { ...event.arguments, trigger: event.trigger ? [event.trigger] : [] };
  const spans = Object.entries(roles)
    .flatMap(([role, values]) => values.map((found) => ({ ...found, role })))
    .filter((found) => found.field === field);
  const characters = Array.from(text); // offsets count code points, and strings do not
  const edges = new Set([0, characters.length, ...spans.flatMap(({ start, end }) => [start, end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const piece = characters.slice(cuts[index], end).join("");
    const inside = spans.filter((found) => found.start < end && end <= found.end);
    const title = inside.map((found) => found.role).join(", ");
    return title ? element("mark", { title }, piece) : piece;
  });
}

function article(news, event) {
  if (!news) return element("p", {}, "The article is no longer stored.");
  return element(
    "article",
    {},
    news.title && element("h4", {}, highlighted(news.title, "title", event)),
    news.text && element("p", {}, highlighted(news.text, "text", event)),
  );
}

export function detail({ revisions, news }, label) {
  const latest = revisions.at(-1);
  // A withdrawal has no text of its own: its spans point into the version before it.
  const told = revisions.findLast((revision) => revision.action !== "withdrawn") ?? latest;
  const values = Object.entries(told.arguments).flatMap(([role, found]) =>
    found.map((one) => line(span("role", role), value(one), one.confidence.toFixed(2))),
  );
  const history = revisions.map((revision) =>
    line(String(revision.revision), [
      element("div", {}, `${revision.action} ${time(revision.stored_at)} `, status(revision)),
      ...summary(revision),
    ]),
  );
  return [
    element("button", { id: "close", ariaLabel: "Close" }, "×"),
    element("h2", {}, `${latest.type} ${label ?? ""} `, status(latest), ...tags(latest)),
    span("role", `${latest.source} · ${latest.news_id} · ${time(latest.published_at)}`),
    article(news, told),
    element("h3", {}, "Values"),
    element("table", { id: "values" }, values),
    element("h3", {}, "Revisions"),
    element("table", { id: "revisions" }, history),
  ];
}
