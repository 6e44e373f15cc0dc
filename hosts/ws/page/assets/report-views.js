// Results that read badly in the order, or the units, that a model is given them in.
import { h, note } from "./dom.js";
import { markdownView } from "./markdown.js";
import { downloadURL } from "./mcp.js";
import { bytesView, instantView, table, valueView } from "./values.js";

// Four digits, or all those before the point. The exact number is in the tooltip.
const ROUNDING = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, maximumFractionDigits: 0, roundingPriority: "morePrecision" });
const rounded = (number) => h("span", { title: String(number) }, ROUNDING.format(Number(number)));

const heading = (text, isNumber) => h(isNumber ? "th.number" : "th", { scope: "col" }, text);

export function slowSQLView(statements) {
  if (statements.length === 0) return h("p.muted", {}, "No statement matches.");
  return table(
    [heading("Statement"), ["Mean ms", "Total ms", "Runs", "Failed"].map((text) => heading(text, true))],
    statements.map(({ query, service_latency_ms: mean, total_time_ms: total, count, failed_count: failed, ...rest }) => [
      h("td.fills", {}, h("pre", {}, query), h("details", {}, h("summary", {}, "More"), valueView(rest))),
      [mean, total, count, failed].map((number) => h("td.number", {}, rounded(number))),
    ]));
}

function amountView(value, unit) {
  if (value == null) return "";
  if (unit === "bytes") return bytesView(value);
  return unit === "nanoseconds" ? h("span", { title: `${value} ns` }, rounded(value / 1e6), " ms") : rounded(value);
}

export function metricSummariesView({ window: span, results, notice }) {
  const figures = ["min", "mean", "max", "last"];
  return [
    notice && note("warning", notice),
    span && h("p.muted", {}, "From ", instantView(span.start_ms), " to ", instantView(span.end_ms), `, a point every ${span.sample_ms / 1000} s`),
    table([heading("Metric"), figures.map((figure) => heading(figure, true))], results.map(({ query, unit, summary, datapoints, ...rest }) => {
      const { min, mean, max, last, ...others } = summary ?? {};
      return [
        h("td.fills", {}, h("pre", {}, query.name), valueView({ unit, sources: query.sources?.join(", "), ...others, ...rest })),
        [min, mean, max, last].map((value) => h("td.number", {}, amountView(value, unit))),
      ];
    })),
  ];
}

export function planView({ plan, findings, ...rest }) {
  return [
    (findings ?? []).map(({ rule, table: name, evidence, fix }) =>
      note("warning", [h("strong", {}, rule, name && ` in ${name}`), `\n${evidence}\n`, fix])),
    valueView({ ...rest, plan }),
  ];
}

export function exportView({ url, ...rest }) {
  return [
    url && h("p", {}, h("a.download", { href: downloadURL(url), download: true }, "Download ", rest.path.split(/[\\/]/).at(-1))),
    valueView({ ...rest, url }),
  ];
}

export function guidesView({ sections, ...rest }) {
  return [valueView(rest), (sections ?? []).map(({ text, ...source }) => [valueView(source), markdownView(text ?? "")])];
}
