// The SQL tab.
import { $, onSubmit } from "./dom.js";
import { createFields } from "./fields.js";
import { stringify } from "./json.js";
import { propertiesOf, tools } from "./mcp.js";
import { createOutput } from "./output.js";
import { showTab } from "./tabs.js";
import { judge } from "./verdict.js";

const BUTTONS = { "read-query": $("#run-read"), "write-query": $("#run-write"), "explain-query": $("#run-explain") };
const statement = $("#statement");
const more = $("#sql-options");
const output = createOutput($("#sql"), "Run a statement to see what an agent would get, beside the raw JSON-RPC.");
let options = createFields(more.lastElementChild, {});
let shownProperties;

function run(name) {
  output.run("tools/call", () => {
    const taken = Object.entries(options.values()).filter(([key]) => key in propertiesOf(name));
    return { name, arguments: { sql: statement.value, ...Object.fromEntries(taken) } };
  });
}

// The summary names what is set, since it applies even while the fields are folded away.
function summarize() {
  const set = [...more.querySelectorAll("[name]")].filter((input) => (input.type === "checkbox" ? input.checked : input.value));
  more.firstElementChild.textContent = "More arguments" + (set.length > 0 ? `: ${set.map((input) => input.name).join(", ")}` : "");
}

export function offerEditorTools() {
  for (const [name, button] of Object.entries(BUTTONS)) {
    button.disabled = !tools.has(name);
    button.title = button.disabled ? `This server does not offer ${name}` : `Calls ${name}`;
  }
  const { sql, ...properties } = { ...propertiesOf("write-query"), ...propertiesOf("read-query") };
  if (stringify(properties) === shownProperties) return;
  shownProperties = stringify(properties);
  options = createFields(more.lastElementChild, { properties });
  summarize();
}

export function loadStatement(args) {
  showTab("sql");
  statement.value = args.sql ?? "";
  options.set(args);
  summarize();
  judge();
  $("#editor").scrollIntoView({ block: "nearest" });
}

export function loadQueryCall(call) {
  loadStatement({ sql: call.statement, ...call.arguments });
  output.showRecorded(call);
}

for (const [name, button] of Object.entries(BUTTONS)) button.addEventListener("click", () => run(name));
more.addEventListener("input", summarize);
onSubmit($("#sql-form"), async () => run((await judge()) === "write" ? "write-query" : "read-query"));
