// What a JSON-RPC response says, for a person.
import { metricsChart } from "./chart.js";
import { h, note } from "./dom.js";
import { isObject, parse } from "./json.js";
import { markdownView } from "./markdown.js";
import { explained } from "./mcp.js";
import { queryView } from "./query-view.js";
import { exportView, guidesView, metricSummariesView, planView, slowSQLView } from "./report-views.js";
import { valueView } from "./values.js";
import { writeView } from "./write-view.js";

const metricsView = (data) => [data.notice && note("warning", data.notice), metricsChart(data)];

const writeResultView = (data) => [data.dry_run && h("p.muted", {}, "This is a preview: nothing was changed."), writeView(data)];

// The views by the type of a result. Any other is shown as plain values.
const VIEWS = new Map(Object.entries({
  query_result: queryView,
  query_plan: planView,
  metrics_inspection: (data) => (data.results.every((result) => result.datapoints) ? metricsView(data) : metricSummariesView(data)),
  slow_sql_inspection: slowSQLView,
  export_result: exportView,
  guide_sections: guidesView,
  write_result: writeResultView,
  import_result: writeResultView,
  undo_result: writeResultView,
}));

function textView(text) {
  let value;
  try {
    value = parse(text);
  } catch {
    return h("pre.prose", {}, text);
  }
  if (!isObject(value) || value.status !== "success") return valueView(value);
  const { type, data, notice } = value;
  return [notice && note("warning", notice), (VIEWS.get(type) ?? valueView)(data)];
}

function contentView(content) {
  if (content.type === "image") {
    return h("img", { src: `data:${content.mimeType};base64,${content.data}`, alt: "The chart that the tool drew" });
  }
  return content.text === undefined ? valueView(content) : textView(content.text);
}

export function resultView({ result, error }) {
  if (error) return note("error", `${error.message} (JSON-RPC error ${error.code})`);
  if (result.isError) return result.content.map((content) => note("error", explained(content.text)));
  if (result.messages) return result.messages.map(({ content }) => (content.text ? markdownView(content.text) : contentView(content)));
  const contents = result.content ?? result.contents;
  if (!contents) return valueView(result);
  return contents.toSorted((a, b) => (b.type === "image") - (a.type === "image")).map(contentView);
}
