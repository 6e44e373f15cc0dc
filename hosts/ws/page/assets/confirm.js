// The dialogs of a write: its preview, and any question that the server then asks.
import { statementUndoneBy } from "./actions.js";
import { connection, propertiesOf, tools } from "./connection.js";
import { $, counted, fill, h, note } from "./dom.js";
import { entries } from "./json.js";
import { callTool, explained } from "./mcp.js";
import { valueView } from "./values.js";
import { kindOf, targetsOf } from "./verdict.js";
import { writeView } from "./write-view.js";

const WOULD_BE_REFUSED = /^The \w+ would be refused/;
export const RESTARTED = "The server has restarted, perhaps on another database. Nothing was run, and this is a new preview.";

// chooses shows a dialog until it is closed or ended aborts, and resolves with whether the person chose to run.
async function chooses(dialog, ended) {
  if (ended.aborted) return false;
  const close = () => dialog.close("");
  dialog.returnValue = "";
  dialog.showModal();
  dialog.querySelector(".dialog-body").scrollTo(0, 0);
  dialog.querySelector("[autofocus]").focus();
  ended.addEventListener("abort", close);
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  ended.removeEventListener("abort", close);
  return dialog.returnValue === "run";
}

// boundTo adds what makes the server refuse the call if the preview no longer holds.
function boundTo(preview, name, args) {
  const { expect_rows: takesCount, database: takesDatabase } = propertiesOf(name);
  return {
    ...args,
    ...(takesCount && preview.affected_rows != null && { expect_rows: preview.affected_rows }),
    ...(takesDatabase && { database: preview.database }),
  };
}

function termsOf(preview, name) {
  const count = preview.affected_rows;
  const noun = preview.counts === "devices" ? "device" : "row";
  return [
    propertiesOf(name).expect_rows && (count == null ? "No count is checked when it runs." : `It is refused unless it still affects ${counted(count, noun)}.`),
    preview.undoable && "It can be undone afterwards.",
    preview.undoable === false && "It cannot be undone in full.",
    !tools.has("undo-write") && "This server offers no undo.",
  ].filter(Boolean).join(" ");
}

// proposalOf is the assessment of an import into a table that is yet to be made. The person may edit its statement.
function proposalOf(preview) {
  const statement = h("textarea.statement", { "aria-label": "The statement that creates the table", spellcheck: "false" }, preview.create_table);
  const canRun = preview.file_rows !== null && tools.has("write-query");
  const advice = canRun
    ? "Check its types and keys. If you change them, each of the two steps has a preview of its own."
    : !tools.has("write-query") && connection.cannotWrite;
  const approve = () => ({
    creation: { name: "write-query", arguments: { sql: statement.value } },
    isEdited: statement.value !== statement.defaultValue,
    call: { name: "import-file", arguments: preview.arguments },
  });
  return { view: writeView(preview, { lead: [h("p", {}, advice), statement] }), approve: canRun && approve, verb: "Create, then load" };
}

// assess gives the view to show and, if the call may be sent, approve(), which gives it as it is to be sent.
async function assess(call, signal) {
  const { name, arguments: args } = call;
  if (propertiesOf(name).sql) {
    if (!args.sql?.trim()) return { view: note("error", "There is no statement to run.") };
    if ((await kindOf(args.sql)) === "read") return { view: note("error", "This statement only reads. Run it as a read.") };
  }
  if (!tools.has(name)) return { view: note("error", connection.cannotWrite || `This server does not offer ${name}.`) };
  // A tool without dry_run could ignore the key, and write.
  if (!propertiesOf(name).dry_run) {
    const place = h("p.place", {}, "On the server at ", h("strong", {}, connection.server));
    return { view: [place, note("warning", `${name} has no dry run, so there is no preview.`)], approve: () => ({ call }) };
  }
  const preview = await callTool(name, { ...args, dry_run: true }, signal);
  if (preview.create_table) return proposalOf(preview);
  const targets = args.sql && (await targetsOf(args.sql));
  if (preview.warnings?.some((warning) => WOULD_BE_REFUSED.test(warning))) return { view: writeView(preview, { targets }) };
  const terms = termsOf(preview, name);
  return {
    view: writeView(preview, { targets, lead: terms && h("p", {}, terms) }),
    approve: () => ({ call: { name, arguments: boundTo(preview, name, args) } }),
  };
}

function callView({ arguments: { sql, ...others } }) {
  const undone = statementUndoneBy(others.undo_id);
  return [
    sql && h("pre.statement", {}, sql),
    undone && [h("p", {}, "It undoes this write:"), h("pre.statement", {}, undone)],
    entries(others).length > 0 && valueView(others),
  ];
}

// confirmWrite resolves with nothing if the person does not run the call, and otherwise with
// {call, session, creation?, isEdited?}: what to send, to which session, and a call that must come first.
// reason, if given, is why the previous attempt was not run.
export async function confirmWrite(call, signal, reason) {
  let trial, approve, session;
  function offer({ view, approve: canApprove, verb = "Run the write" }) {
    approve = canApprove;
    fill($("#confirm-preview"), view);
    fill($("#confirm-yes"), verb).disabled = !approve;
  }
  async function preview(why) {
    trial?.abort();
    const { signal: outdated } = (trial = new AbortController());
    session = connection.session;
    fill($("#confirm-call"), why && note("error", why), callView(call));
    $("#confirm .dialog-body").scrollTo(0, 0);
    offer({ view: h("p.muted", {}, "Trying it as a dry run…") });
    const assessment = await assess(call, outdated).catch((error) => ({ view: note("error", `The dry run failed. ${explained(error.message)}`) }));
    if (!outdated.aborted) offer(assessment);
  }

  const closed = new AbortController();
  document.addEventListener("restarted", () => preview((reason = RESTARTED)), { signal: closed.signal });
  document.addEventListener("recovered", () => approve || preview(reason), { signal: closed.signal });
  fill($("#confirm-title"), "Run ", h("code", {}, call.name), "?");
  preview(reason);
  const runs = await chooses($("#confirm"), signal);
  closed.abort();
  trial.abort();
  return runs && approve ? { ...approve(), session } : undefined;
}

let earlierQuestions = Promise.resolve();

// askPerson resolves with true for a yes. Calls from two tabs may ask at once, so they take turns.
export function askPerson(question, ended) {
  earlierQuestions = earlierQuestions.then(() => {
    fill($("#question-text"), question);
    $("#question form").reset();
    return chooses($("#question"), ended);
  });
  return earlierQuestions;
}
