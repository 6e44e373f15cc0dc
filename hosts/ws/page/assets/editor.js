// The SQL tab.
import { connection, defaultsOf, propertiesOf, subscribe, tools } from "./connection.js";
import { $, onSubmit } from "./dom.js";
import { createDraft } from "./draft.js";
import { argumentsOf, drawFields } from "./fields.js";
import { createOutput } from "./output.js";
import { showTab } from "./tabs.js";
import { judge } from "./verdict.js";

const BUTTONS = { "read-query": $("#run-read"), "write-query": $("#run-write"), "explain-query": $("#run-explain") };
const more = $("#sql-options");
const output = createOutput($("#sql"), "Run a statement to see what an agent would get.");
const draft = createDraft($("#sql-form"), $("#sql-notices"), () => {
  summarize();
  judge();
});

// The write dialog makes the dry run, sets expect_rows from it, and answers for confirm.
function withoutDialogArguments({ dry_run, expect_rows, confirm, ...others }) {
  return others;
}

function whyMissing(name) {
  if (tools.size === 0) return connection.cause || "The server's tools are not known yet.";
  return (name === "write-query" && connection.cannotWrite) || `This server does not offer ${name}.`;
}

function run(name) {
  output.run("tools/call", () => {
    if (!tools.has(name)) throw new Error(whyMissing(name));
    return { name, arguments: { sql: "", ...defaultsOf(name), ...argumentsOf(draft.texts(), withoutDialogArguments(propertiesOf(name))) } };
  });
}

// The summary names what is set, since it applies even while the fields are folded away.
function summarize() {
  const set = [...more.querySelectorAll("[name]")].filter((input) => input.value).map((input) => input.name);
  more.firstElementChild.textContent = "More arguments" + (set.length > 0 ? `: ${set.join(", ")}` : "");
}

function offerTools() {
  for (const [name, button] of Object.entries(BUTTONS)) {
    button.disabled = !tools.has(name);
    button.title = button.disabled ? whyMissing(name) : `Calls ${name}`;
  }
  const { sql, ...properties } = withoutDialogArguments({ ...propertiesOf("write-query"), ...propertiesOf("read-query") });
  drawFields(more.lastElementChild, { properties });
  draft.open("editor");
}

function load(args, recordedCall) {
  showTab("sql");
  draft.load(withoutDialogArguments(args), recordedCall);
  $("#editor").scrollIntoView({ block: "nearest" });
}

export const loadExample = (sql) => load({ sql });

export function loadQueryCall(call) {
  load(call.arguments ?? {}, call);
  output.showRecorded(call);
}

draft.open("editor");
subscribe("tools", offerTools);
for (const [name, button] of Object.entries(BUTTONS)) button.addEventListener("click", () => run(name));
onSubmit($("#sql-form"), async () => run((await judge()) === "write" ? "write-query" : "read-query"));
