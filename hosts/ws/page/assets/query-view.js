// The rows of a read or a summary, as a table or a chart.
import { canChart, rowsChart } from "./chart.js";
import { withRows } from "./csv.js";
import { counted, fill, h, note } from "./dom.js";
import { nextCalls } from "./series-views.js";
import { rowsView, valueView } from "./values.js";

let preferred = "Table";

export function queryView(answer, call) {
  const { sql, format } = call.arguments;
  const data = format === "csv" ? answer : withRows(answer);
  const { row_count: count, truncated, notice, resume, ...findings } = data.metadata;
  const views = { Table: () => (data.rows ? rowsView(data) : h("pre", {}, data.csv)) };
  if (canChart(data)) views.Chart = () => rowsChart(data, sql);

  const body = h("div.stack");
  const buttons = Object.keys(views).map((name) =>
    h("button", { "data-view": name, onclick: () => show(preferred = name) }, name));
  function show(name) {
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.view === name);
    fill(body, views[name]());
  }
  show(preferred in views ? preferred : "Table");
  const isSummary = sql === undefined; // a read's other metadata only repeats its statement
  return [
    h("div.row", {},
      buttons.length > 1 && h("div.switch", { role: "group", "aria-label": "Show as" }, buttons),
      h("span.muted", {}, counted(count, "row"), truncated && ", and more left out")),
    notice && note("warning", notice),
    nextCalls(call, resume),
    isSummary ? h("div.stack", {}, body, valueView(findings)) : body,
  ];
}
