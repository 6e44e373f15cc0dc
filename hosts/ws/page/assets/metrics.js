// The Metrics tab: query-metrics, with the catalog as a list to tick.
import { $, counted, fill, h, onSubmit } from "./dom.js";
import { readResource } from "./mcp.js";
import { createOutput } from "./output.js";
import { whileShown } from "./tabs.js";

const chosen = new Set([
  "cr.node.sql.query.count",
  "cr.node.sql.service.latency-p99",
  "cr.node.sys.cpu.combined.percent-normalized",
  "cr.node.sys.rss",
]);
const form = $("#metrics-form");
const picker = $("#metric-picker");
const output = createOutput($("#metrics"), "KWDB's own metrics, from its admin API.");
let drawing;
let isDrawQueued = false;
let listing;

function params() {
  if (chosen.size === 0) throw new Error("Tick at least one metric.");
  const { last, rate, per_node } = form.elements;
  return {
    name: "query-metrics",
    arguments: { metric_names: [...chosen], last: last.value, rate: rate.checked, per_node: per_node.checked },
  };
}

// Changes made while a drawing is under way are drawn after it, all at once.
async function draw() {
  if (isDrawQueued) return;
  isDrawQueued = true;
  await drawing;
  isDrawQueued = false;
  drawing = output.run("tools/call", params);
}

const summarize = () => fill(picker.firstElementChild, `${counted(chosen.size, "metric")} chosen`);

function checkbox({ name, description }) {
  const onchange = ({ target }) => {
    if (target.checked) chosen.add(name);
    else chosen.delete(name);
    summarize();
  };
  return h("label", { title: description },
    h("input", { type: "checkbox", value: name, checked: chosen.has(name), onchange }), name.replace(/^cr\.\w+\./, ""));
}

async function listMetrics() {
  // Whatever keeps the catalog away fails the drawing too, which says why.
  const catalog = await readResource("kwdb://metrics").catch(() => (listing = undefined));
  if (!catalog) return;
  fill($("#metric-names"), [...Map.groupBy(catalog.metrics, (metric) => metric.category)].map(([category, metrics]) =>
    h("fieldset", {}, h("legend", {}, category), metrics.map(checkbox))));
  summarize();
  picker.hidden = false;
}

onSubmit(form, draw);
for (const name of ["last", "rate", "per_node"]) form.elements[name].addEventListener("change", draw);
whileShown($("#metrics"), () => {
  if (drawing) drawing = output.retry() ?? drawing;
  else draw();
  listing ??= listMetrics();
});
