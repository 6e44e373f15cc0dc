// The rows of a read: as a table or, when they hold a time and a number, as charts.
import { chart, MAX_LINES } from "./chart.js";
import { counted, fill, h, note } from "./dom.js";
import { asText } from "./json.js";
import { cellsOf, isNumericType, rowsView } from "./values.js";

const NO_COLUMN = -1;
let preferred = "Table";

// A timestamp with no zone is drawn as it reads, on an axis in UTC.
const toMS = (text) => Date.parse(/T[\d:.]+$/.test(text) ? text + "Z" : text);

// Returns a Map from each value of column `by` to its rows by time, or why they cannot be drawn.
function groupRows(rows, time, by) {
  const groups = new Map();
  for (const row of rows) {
    const label = by === NO_COLUMN ? "" : asText(row[by]);
    if (!groups.has(label)) groups.set(label, new Map());
    const ms = toMS(row[time]);
    if (groups.get(label).has(ms)) return "Several rows fall in the same millisecond. Choose the column that tells them apart.";
    groups.get(label).set(ms, row);
  }
  return groups.size > MAX_LINES ? `That makes ${groups.size} lines, and a chart holds ${MAX_LINES}. Narrow the query.` : groups;
}

function chartsView(data, time, numbers) {
  const rows = cellsOf(data).filter((row) => !Number.isNaN(toMS(row[time])));
  const others = [...data.columns.keys()].filter((i) => i !== time);
  const choices = [...others.filter((i) => !numbers.includes(i)), NO_COLUMN, ...(numbers.length > 1 ? numbers : [])];
  const select = h("select", { onchange: draw }, choices.map((i) => new Option(data.columns[i] ?? "nothing", i)));
  select.value = choices.find((by) => groupRows(rows, time, by) instanceof Map) ?? NO_COLUMN;
  const charts = h("div.charts");
  function draw() {
    const by = Number(select.value);
    const groups = groupRows(rows, time, by);
    if (typeof groups === "string") return fill(charts, note("warning", groups));
    fill(charts, numbers.filter((i) => i !== by).map((i) => chart(data.columns[i], [...groups].map(([label, byTime]) => ({
      label: label || data.columns[i],
      points: new Map([...byTime].map(([ms, row]) => [ms, row[i]])),
    })))));
  }
  draw();
  const undrawn = data.rows.length - rows.length;
  return [
    choices.length > 1 && h("label", {}, "Split lines by ", select),
    undrawn > 0 && note("warning", `Not drawn, for lack of a time: ${counted(undrawn, "row")}.`),
    charts,
  ];
}

export function queryView(data) {
  const { metadata, column_types: types } = data;
  const time = types.findIndex((type) => /^(timestamp|timestamptz|date)$/.test(type));
  const numbers = [...types.keys()].filter((i) => isNumericType(types[i]));
  const views = { Table: () => (data.rows ? rowsView(data) : h("pre", {}, data.csv)) };
  if (data.rows?.length > 1 && time !== NO_COLUMN && numbers.length > 0) views.Chart = () => chartsView(data, time, numbers);

  const body = h("div.stack");
  const buttons = Object.keys(views).map((name) =>
    h("button", { "data-view": name, onclick: () => show(preferred = name) }, name));
  function show(name) {
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.view === name);
    fill(body, views[name]());
  }
  show(preferred in views ? preferred : "Table");
  return [
    h("div.row", {},
      buttons.length > 1 && h("div.switch", { role: "group", "aria-label": "Show as" }, buttons),
      h("span.muted", {}, counted(metadata.row_count, "row"), metadata.truncated && ", and more left out")),
    metadata.notice && note("warning", metadata.notice),
    body,
  ];
}
