// Results that read badly in the order, or the units, that a model is given them in.
import { callButton, undoButton } from "./actions.js";
import { tools } from "./connection.js";
import { fill, h, localTime, note } from "./dom.js";
import { markdownView } from "./markdown.js";
import { downloadURL } from "./mcp.js";
import { bytesView, heading, instantView, rounded, table, valueView } from "./values.js";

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
      const unitUnlessShown = ["bytes", "nanoseconds"].includes(unit) ? undefined : unit;
      return [
        h("td.fills", {}, h("pre", {}, query.name), valueView({ unit: unitUnlessShown, sources: query.sources?.join(", "), ...others, ...rest })),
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

// whyNoDownload asks ahead, since a browser says nothing of why a download failed.
async function whyNoDownload(address, path) {
  const reply = await fetch(address).catch(() => undefined);
  if (!reply) return "The console does not answer, so nothing was downloaded.";
  if (reply.status === 404) return `This link has ended, as all do when the server restarts. Export again, or take the file from ${path} on the server.`;
  if (!reply.ok) return `Nothing was downloaded: ${await reply.text()}`;
  await reply.body.cancel();
  return undefined;
}

export function downloadView(url, path) {
  const link = { href: downloadURL(url), download: true };
  const failure = h("div.stack.notices");
  async function onclick(event) {
    event.preventDefault();
    const reason = await whyNoDownload(link.href, path);
    fill(failure, reason && note("error", reason));
    if (!reason) h("a", link).click();
  }
  return [h("p", {}, h("a.download", { ...link, "data-runs": true, onclick }, "Download ", path.split(/[\\/]/).at(-1))), failure];
}

export const exportView = ({ url, ...rest }) => [url && downloadView(url, rest.path), valueView({ ...rest, url })];

export function savedWritesView({ saved_writes: writes, notice }) {
  if (!writes?.length) return h("p.muted", {}, "No write is saved.");
  return [
    notice && note("warning", notice),
    table([heading("Write"), heading("Saved", true), heading("Added", true), heading("")], writes.map((write) => [
      h("td.fills", {}, h("code.excerpt", { title: write.statement }, write.statement),
        h("small", {}, `${localTime(write.saved_at)} · kept until ${localTime(write.expires_at)}`), h("br"), h("small", {}, write.undo_id)),
      h("td.number", { title: "Rows, and the tags of devices, that the write removed or replaced" }, String(write.saved_rows)),
      h("td.number", { title: "Rows that the write added, and the undo removes" }, String(write.added_rows ?? 0)),
      h("td", {}, undoButton("Undo…", write.undo_id, write.statement)),
    ])),
  ];
}

export function backupView({ verified, notice, failures, ...rest }) {
  const copy = { location: rest.location, into: `${rest.database}_restored` }; // a restore never replaces
  return [
    h("p.headline", {}, verified ? "The backup is verified." : "The backup is not verified."),
    h("p", {}, notice),
    (failures ?? []).map((failure) => note("error", failure)),
    valueView(rest),
    tools.has("restore-backup") && h("div.row", {}, callButton("Restore a copy…", "restore-backup", copy)),
  ];
}

export function guidesView({ sections, ...rest }) {
  return [valueView(rest), (sections ?? []).map(({ text, ...source }) => [valueView(source), markdownView(text ?? "")])];
}
