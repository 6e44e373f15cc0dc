// Charts of answers. The server's chart model says what to draw, and viewer.js draws it.
import { fill, h, note } from "./dom.js";
import { stringify } from "./json.js";
import { ask } from "./mcp.js";
import { menu } from "./menu.js";
import { cellsOf, isNumericType } from "./values.js";
import "./viewer.js";

export const CHART_KEY = "kwdb/chart";

document.head.append(h("link", { rel: "stylesheet", href: new URL("viewer.css", import.meta.url) }));

// The viewer computes with plain numbers.
const plain = (view) => JSON.parse(stringify(view));

async function viewOf({ name, arguments: args }, window) {
  const { isError, content, _meta: meta } = await ask("tools/call", { name, arguments: { ...args, ...window } });
  if (isError) throw new Error(content[0].text);
  return meta[CHART_KEY].view;
}

// chartView draws a view. zoom is the call that gives a part of it, once it has from and to.
export function chartView({ view, zoom }) {
  const viewer = h("time-chart");
  viewer.loadWindow = async (from, to) => plain(await viewOf(zoom, { from, to }));
  viewer.show(plain(view));
  return viewer;
}

// chartOfAnswer has the server make the view of an answer that came without one.
function chartOfAnswer(args, zoom) {
  const call = { name: "chart-answer", arguments: args };
  const place = h("div", {}, h("p.muted", {}, "Drawing…"));
  viewOf(call).then((view) => fill(place, chartView({ view, zoom: zoom ?? call })), (error) => fill(place, note("warning", error.message)));
  return place;
}

// The data of a query-metrics answer. A zoom repeats the call, since a shorter window has finer samples.
export const metricsChart = (data, call) =>
  chartOfAnswer({ metrics: stringify(data) }, { name: "zoom-chart", arguments: { tool: call.name, arguments: stringify(call.arguments) } });

export const canChart = ({ rows, column_types: types }) => rows?.length > 1 && types.some(isNumericType);

// The rows of a read, with a choice of columns.
export function rowsChart(data, sql) {
  const table = stringify({ columns: data.columns, column_types: data.column_types, rows: cellsOf(data) });
  const x = h("select", { name: "x", onchange: draw }, new Option("automatic", ""), data.columns.map((column) => new Option(column, column)));
  const boxes = data.columns.map((value) => h("input", { type: "checkbox", name: "series_by", value, onchange: draw }));
  const [splitLabel, place] = [h("span"), h("div")];
  function draw() {
    const seriesBy = boxes.filter((box) => box.checked).map((box) => box.value);
    fill(splitLabel, seriesBy.join(", ") || "automatic");
    fill(place, chartOfAnswer({ table, sql, x: x.value, series_by: seriesBy }));
  }
  draw();
  const split = menu(splitLabel, boxes.map((box) => h("label", {}, box, box.value)));
  return [h("div.row", {}, h("label", {}, "Along ", x), h("span.split", {}, "Split by ", split)), place];
}
