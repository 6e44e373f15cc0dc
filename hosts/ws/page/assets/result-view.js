// What a JSON-RPC response says, for a person.
import { chart } from "./chart.js";
import { h, note } from "./dom.js";
import { isObject, parse } from "./json.js";
import { explained } from "./mcp.js";
import { queryView } from "./query-view.js";
import { valueView } from "./values.js";

function metricsView({ results, notice }) {
  const byName = Map.groupBy(results, (result) => result.query.name);
  const line = ({ query, datapoints }, _, all) => ({
    label: all.length > 1 ? `source ${query.sources}` : "value",
    points: new Map(datapoints.map((point) => [Number(BigInt(String(point.timestampNanos)) / 1000000n), point.value])),
  });
  return [
    notice && note("warning", notice),
    h("div.charts", {}, [...byName].map(([name, series]) => chart(name, series.map(line), series[0].unit))),
  ];
}

function textView(text) {
  let value;
  try {
    value = parse(text);
  } catch {
    return h("pre.prose", {}, text);
  }
  if (!isObject(value) || value.status !== "success") return valueView(value);
  const { type, data } = value;
  if (type === "query_result") return queryView(data);
  if (type === "metrics_inspection" && data.results?.every((result) => result.datapoints)) return metricsView(data);
  return valueView(data);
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
  const contents = result.content ?? result.contents ?? result.messages?.map((message) => message.content);
  if (!contents) return valueView(result);
  return contents.toSorted((a, b) => (b.type === "image") - (a.type === "image")).map(contentView);
}
