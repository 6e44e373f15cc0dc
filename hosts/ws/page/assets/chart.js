// Charts of answers. The server's chart model says what to draw, and viewer.js draws it.
import { fill, h, note } from "./dom.js";
import { stringify } from "./json.js";
import { ask } from "./mcp.js";
import { cellsOf, isNumericType } from "./values.js";
import "./viewer.js";

document.head.append(h("link", { rel: "stylesheet", href: new URL("viewer.css", import.meta.url) }));

async function viewOf(args) {
  const { isError, content, _meta: meta } = await ask("tools/call", { name: "chart-answer", arguments: args });
  if (isError) throw new Error(content[0].text);
  return JSON.parse(stringify(meta["kwdb/chart"].view)); // the viewer computes with plain numbers
}

function chartOf(args) {
  const place = h("div", {}, h("p.muted", {}, "Drawing…"));
  viewOf(args).then((view) => {
    const viewer = h("time-chart");
    viewer.loadWindow = (from, to) => viewOf({ ...args, from, to });
    viewer.show(view);
    fill(place, viewer);
  }, (error) => fill(place, note("warning", error.message)));
  return place;
}

// The data of a query-metrics answer.
export const metricsChart = (data) => chartOf({ metrics: stringify(data) });

export const canChart = ({ rows, column_types: types }) => rows?.length > 1 && types.some(isNumericType);

// The data of a read-query answer, with a choice of columns.
export function rowsChart(data) {
  const table = stringify({ columns: data.columns, column_types: data.column_types, rows: cellsOf(data) });
  const choice = (name) => h("select", { name, onchange: draw }, new Option("automatic", ""), data.columns.map((column) => new Option(column, column)));
  const [x, seriesBy, place] = [choice("x"), choice("series_by"), h("div")];
  function draw() {
    fill(place, chartOf({ table, x: x.value, series_by: seriesBy.value }));
  }
  draw();
  return [h("div.row", {}, h("label", {}, "Along ", x), h("label", {}, "Split by ", seriesBy)), place];
}
