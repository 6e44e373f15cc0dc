// The rows of a read, as a table or a chart.
import { canChart, rowsChart } from "./chart.js";
import { counted, fill, h, note } from "./dom.js";
import { rowsView } from "./values.js";

let preferred = "Table";

export function queryView(data) {
  const { metadata } = data;
  const views = { Table: () => (data.rows ? rowsView(data) : h("pre", {}, data.csv)) };
  if (canChart(data)) views.Chart = () => rowsChart(data);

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
