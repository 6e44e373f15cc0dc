// The second step of a write.
import { $, counted, fill, h, note } from "./dom.js";
import { entries } from "./json.js";
import { callTool, propertiesOf } from "./mcp.js";
import { rowsView, valueView } from "./values.js";

const dialog = $("#confirm");
const preview = $("#confirm-preview");
const runButton = $("#confirm-yes");

function previewView(data) {
  const { affected_rows: count, counts, warnings, columns, column_types, rows, result_type, metadata, dry_run, ...rest } = data;
  return [
    h("p", {}, h("strong", {}, count == null ? "The dry run has no count of rows." : `It would affect ${counted(count, counts === "devices" ? "device" : "row")}.`)),
    (warnings ?? []).map((warning) => note("warning", warning)),
    metadata?.notice && note("warning", metadata.notice),
    rows?.length > 0 && rowsView(data),
    entries(rest).length > 0 && valueView(rest),
  ];
}

async function showPreview(name, args, signal) {
  fill(preview, h("p.muted", {}, "Trying it as a dry run…"));
  runButton.disabled = true;
  const view = await callTool(name, { ...args, dry_run: true }, signal)
    .then(previewView, (error) => note("error", `The dry run failed. ${error.message}`));
  if (signal.aborted) return;
  fill(preview, view);
  runButton.disabled = false;
}

// confirmWrite resolves with whether the person chose to run the call.
export async function confirmWrite({ name, arguments: args }) {
  const { sql, ...others } = args;
  fill($("#confirm-call"), h("pre.statement", {}, sql), entries(others).length > 0 && valueView(others));
  const closed = new AbortController();
  // A server without dry_run could ignore the key, and write.
  if (propertiesOf(name).dry_run) {
    showPreview(name, args, closed.signal);
  } else {
    fill(preview, note("warning", "This server offers no dry run, so there is no preview."));
    runButton.disabled = false;
  }
  dialog.returnValue = "";
  dialog.showModal();
  $("#confirm-no").focus();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  closed.abort();
  return dialog.returnValue === "run";
}
