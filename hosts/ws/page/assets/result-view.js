// What a JSON-RPC response says, for a person.
import { againButton } from "./actions.js";
import { CHART_KEY, chartView, metricsChart } from "./chart.js";
import { h, note } from "./dom.js";
import { isObject, parse } from "./json.js";
import { markdownView } from "./markdown.js";
import { explained } from "./mcp.js";
import { queryView } from "./query-view.js";
import { backupView, downloadView, exportView, guidesView, metricSummariesView, planView, savedWritesView, slowSQLView } from "./report-views.js";
import { anomaliesView, forecastView } from "./series-views.js";
import { valueView } from "./values.js";
import { writeView } from "./write-view.js";

// The server's advice to a model, which the page has a link for.
const WHERE_THE_PICTURE_IS = /The picture is in chart_file[^.]*\./;

function metricsView(data, call) {
  const needsChart = !call.arguments.chart && data.results.every((result) => result.datapoints);
  return needsChart ? [data.notice && note("warning", data.notice), metricsChart(data, call)] : metricSummariesView(data);
}

function writeResultView(data, call) {
  const lead = data.create_table && [
    h("pre.code", {}, data.create_table),
    h("div.row", {}, againButton("Create, then load…", call, { dry_run: undefined })),
  ];
  return [data.dry_run && h("p.muted", {}, "This is a preview: nothing was changed."), writeView(data, { lead })];
}

// The views by the type of a result, which get its data and its call. Any other is shown as plain values.
const VIEWS = new Map(Object.entries({
  query_result: queryView,
  query_plan: planView,
  metrics_inspection: metricsView,
  anomaly_report: anomaliesView,
  forecast: forecastView,
  slow_sql_inspection: slowSQLView,
  export_result: exportView,
  guide_sections: guidesView,
  write_result: writeResultView,
  import_result: writeResultView,
  undo_result: writeResultView,
  restore_result: writeResultView,
  backup_result: backupView,
  saved_writes: savedWritesView,
}));

function textView(text, call) {
  let value;
  try {
    value = parse(text);
  } catch {
    return h("pre.prose", {}, text);
  }
  if (!isObject(value) || value.status !== "success") return valueView(value);
  const { type, data, notice } = value;
  const file = data?.chart_file; // under --chart-images off
  if (file) data.notice = data.notice?.replace(WHERE_THE_PICTURE_IS, "").trim();
  if (isObject(data)) data.keys = data.chart_file = undefined; // the keys explain the picture's colours to a model
  return [notice && note("warning", notice), file?.url && downloadView(file.url, file.path), (VIEWS.get(type) ?? valueView)(data, call)];
}

function contentView(content, call) {
  if (content.type === "image") {
    return h("img", { src: `data:${content.mimeType};base64,${content.data}`, alt: "The chart that the tool drew" });
  }
  return content.text === undefined ? valueView(content) : textView(content.text, call);
}

// call is the params of the request that was answered.
export function resultView({ result, error }, call) {
  if (error) return note("error", `${error.message} (JSON-RPC error ${error.code})`);
  if (result.isError) return result.content.map((content) => note("error", explained(content.text)));
  if (result.messages) return result.messages.map(({ content }) => (content.text ? markdownView(content.text) : contentView(content, call)));
  const contents = result.content ?? result.contents;
  if (!contents) return valueView(result);
  const chart = result._meta?.[CHART_KEY];
  const shown = chart ? contents.filter(({ type }) => type === "text") : contents;
  return [chart && chartView(chart), shown.map((content) => contentView(content, call))];
}
