// The Saved writes tab. The server reads the list from its undo directory, so it outlives a restart.
import { requestCall } from "./actions.js";
import { connection, tools } from "./connection.js";
import { $, fill, h } from "./dom.js";
import { callTool } from "./mcp.js";
import { createOutput } from "./output.js";
import { paged } from "./paged.js";
import { savedWritesView } from "./report-views.js";
import { on } from "./socket.js";
import { showTab, whileShown } from "./tabs.js";

const panel = $("#saved");
let latestLoad;

async function loadPage(skip) {
  if (!tools.has("undo-write")) throw new Error(connection.cause || connection.cannotWrite || "This server saves no writes, so it offers no undo.");
  const { saved_writes: writes, notice: hasMore } = await callTool("undo-write", { skip });
  return { view: savedWritesView({ saved_writes: writes }), next: hasMore && (skip ?? 0) + writes.length };
}

async function load() {
  const container = (latestLoad = h("div"));
  await paged(container, loadPage);
  if (container === latestLoad) fill($("#saved-list"), container);
}

export function runInSavedWrites(call) {
  showTab("saved");
  requestCall(panel, call);
}

createOutput(panel, "An undo shows what it would put back, before it runs.");
whileShown(panel, load);
on("history", ({ calls }) => !panel.hidden && calls?.some((call) => call.undo_id) && load());
