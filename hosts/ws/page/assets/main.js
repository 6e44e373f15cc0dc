import "./history.js";
import "./metrics.js";
import { $, say } from "./dom.js";
import { offerEditorTools } from "./editor.js";
import { loadTools, readResource } from "./mcp.js";
import { offerTools } from "./offers.js";
import { loadSchema } from "./schema.js";
import { connect, on } from "./socket.js";
import { showTab } from "./tabs.js";
import { judge, suggestDialect } from "./verdict.js";

const RETRY_MS = 3000;
let retry;

function showConnection(text, state) {
  $("#connection").textContent = text;
  $("#connection").dataset.state = state;
}

async function learnDatabase() {
  const { version_info: { version, full_version: full }, notice } = await readResource("kwdb://product_info");
  const postgres = full.startsWith("PostgreSQL");
  $("#database").textContent = full ? `${postgres ? "PostgreSQL" : "KWDB"} ${version}` : "No database";
  $("#database").title = notice ?? full;
  suggestDialect(postgres ? "postgresql" : "kwdb");
}

// A remote server may be down while the console is up, so this keeps trying.
async function learnServer() {
  clearTimeout(retry);
  try {
    await loadTools();
    say($("#banner"));
    offerTools();
    offerEditorTools();
    await Promise.all([learnDatabase(), loadSchema()]);
  } catch (error) {
    if ($("#connection").dataset.state !== "ok") return;
    say($("#banner"), `The MCP server does not answer; verdicts still work. ${error.message}`);
    retry = setTimeout(learnServer, RETRY_MS);
  }
}

on("hello", ({ server, version }) => {
  showConnection("Connected", "ok");
  $("#server").textContent = server;
  $("#server").title = `Console version ${version}`;
  judge();
  learnServer();
});

on("lost", () => {
  showConnection("Reconnecting", "error");
  say($("#banner"), "The console does not answer; trying again. If it was restarted, open the new address that it printed.");
});

showTab("sql");
connect();
