// The dialogs of a write: its preview, and any question that the server then asks.
import { connection, propertiesOf, tools } from "./connection.js";
import { $, counted, fill, h, note } from "./dom.js";
import { entries } from "./json.js";
import { callTool, explained } from "./mcp.js";
import { valueView } from "./values.js";
import { kindOf } from "./verdict.js";
import { writeView } from "./write-view.js";

const WOULD_BE_REFUSED = /^The \w+ would be refused/;

// chooses shows a dialog until it is closed or ended aborts, and resolves with whether the person chose to run.
async function chooses(dialog, ended) {
  if (ended.aborted) return false;
  const close = () => dialog.close("");
  dialog.returnValue = "";
  dialog.showModal();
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

// assess gives what to show and, if the call may be sent, the arguments to send it with.
async function assess({ name, arguments: args }, signal) {
  if (propertiesOf(name).sql) {
    if (!args.sql?.trim()) return { view: note("error", "There is no statement to run.") };
    if ((await kindOf(args.sql)) === "read") return { view: note("error", "This statement only reads. Run it as a read.") };
  }
  // A tool without dry_run could ignore the key, and write.
  if (!propertiesOf(name).dry_run) {
    const place = h("p.place", {}, "On the server at ", h("strong", {}, connection.server));
    return { view: [place, note("warning", `${name} has no dry run, so there is no preview.`)], approved: args };
  }
  const preview = await callTool(name, { ...args, dry_run: true }, signal);
  const wouldFail = preview.create_table || preview.warnings?.some((warning) => WOULD_BE_REFUSED.test(warning));
  if (wouldFail) return { view: writeView(preview) };
  return { view: writeView(preview, termsOf(preview, name)), approved: boundTo(preview, name, args) };
}

// confirmWrite resolves with the call as it is to be sent, or with nothing if the person does not run it.
// refusal, if given, is why the previous attempt was not run.
export async function confirmWrite(call, signal, refusal) {
  const { sql, ...others } = call.arguments;
  fill($("#confirm-title"), "Run ", h("code", {}, call.name), "?");
  fill($("#confirm-call"),
    refusal && note("error", `The data changed after the preview, so this is a new one.\n${refusal}`),
    sql && h("pre.statement", {}, sql),
    entries(others).length > 0 && valueView(others));
  fill($("#confirm-preview"), h("p.muted", {}, "Trying it as a dry run…"));
  $("#confirm-yes").disabled = true;

  const closed = new AbortController();
  const assessed = assess(call, closed.signal).catch((error) => ({ view: note("error", `The dry run failed. ${explained(error.message)}`) }));
  assessed.then(({ view, approved }) => {
    if (closed.signal.aborted) return;
    fill($("#confirm-preview"), view);
    $("#confirm-yes").disabled = !approved;
  });
  const runs = await chooses($("#confirm"), signal);
  closed.abort();
  return runs ? { ...call, arguments: (await assessed).approved } : undefined;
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
