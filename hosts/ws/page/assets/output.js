// The lower half of a tab: runs one request at a time, and shows its answer beside the raw JSON-RPC.
import { undoButton } from "./actions.js";
import { tools } from "./connection.js";
import { $, badge, fill, h, localTime, milliseconds, note, readableURI } from "./dom.js";
import { exchange, outcomeOf, undoIDOf } from "./exchange.js";
import { parse, stringify } from "./json.js";
import { foldButton, rawView } from "./raw-pane.js";
import { resultView } from "./result-view.js";
import { showTab } from "./tabs.js";
import { valueView } from "./values.js";

const MAX_SUBJECT = 2000;
const NOT_SENT = /nothing was sent/i;

// The form may have changed since, so an answer names its own call.
function callView({ name, uri, arguments: args = {} }) {
  const { sql, ...others } = args;
  const subject = [sql, Object.keys(others).length > 0 && stringify(others)].filter(Boolean).join("  ").slice(0, MAX_SUBJECT);
  return [
    h("code", {}, name ?? readableURI(uri)),
    String(args.dry_run) === "true" && badge("dry run"),
    h("code.subject.muted", { title: subject }, subject),
  ];
}

const undoView = (id, statement) => id && tools.has("undo-write") && h("div.row", {}, undoButton("Undo this write…", id, statement));

// unknownOutcomeView follows a write whose answer never came.
function unknownOutcomeView() {
  const canUndo = tools.has("undo-write");
  return [
    note("warning", ["The write may or may not have taken effect. Check the data before you run it again.",
      canUndo && " Rows that it removes or replaces are saved before it is sent, so look for its undo among the saved writes."]),
    canUndo && h("div.row", {}, h("button", { onclick: () => showTab("saved") }, "Show the saved writes")),
  ];
}

// The output also runs the calls that a button in its panel asks for.
export function createOutput(panel, hint) {
  const status = h("div.row.status", { role: "status" });
  const cancel = h("button.cancel", { hidden: true, onclick: () => running.abort() }, "Cancel ", h("kbd", {}, "Esc"));
  const view = h("div.view.stack", { tabindex: 0, role: "region", "aria-label": "Result" });
  const raw = h("div.raw", { tabindex: 0, role: "region", "aria-label": "Raw JSON" });
  panel.append(h("div.output", {}, h("div.row.bar", {}, status, cancel, foldButton()), h("div.panes", {}, view, raw)));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && !panel.hidden && !$("dialog[open], :popover-open") && running?.abort());
  panel.addEventListener("call", ({ detail: call }) => run("tools/call", () => call));
  let running;
  let repeatFailed; // runs the request in view again, if it failed

  function show(heading, content, rawContent) {
    fill(status, heading);
    fill(view, content).scrollTo(0, 0);
    fill(raw, rawContent).scrollTo(0, 0);
  }

  function setRunning(controller) {
    running = controller;
    cancel.hidden = !running;
    // Unlike disabled, this keeps the keyboard's focus on the button.
    for (const button of panel.querySelectorAll("[data-runs]")) button.setAttribute("aria-disabled", Boolean(running));
  }

  function showAnswer(params, answer) {
    const response = parse(answer.response);
    const outcome = outcomeOf(response);
    show(
      [badge(outcome), callView(params), h("span.muted", {}, milliseconds(answer.ms))],
      [undoView(undoIDOf(response), params.arguments?.sql), resultView(response, params)],
      [rawView("Request", answer.request), rawView("Response", answer.response)]);
    return outcome;
  }

  function showFailure(params, { message }, stage) {
    const isCancelled = message === "cancelled";
    show([badge(isCancelled ? "cancelled" : "error"), callView(params)],
      [!isCancelled && note("error", message), stage === "writing" && !NOT_SENT.test(message) && unknownOutcomeView()]);
  }

  // build gives the request's params, or throws why there is nothing to send.
  async function run(method, build) {
    if (running) return;
    setRunning(new AbortController());
    let params, stage;
    const repeat = () => run(method, () => params);
    repeatFailed = undefined;
    try {
      params = build();
      const answer = await exchange(method, params, running.signal, (next) => show([badge(stage = next), callView(params)]));
      if (!answer) show([badge("not run"), callView(params)], h("p.muted", {}, "The write was not run."));
      else if (showAnswer(params, answer) !== "ok") repeatFailed = repeat;
    } catch (error) {
      if (params) showFailure(params, error, stage);
      else show(badge("not run"), note("error", error.message));
      if (params && !running.signal.aborted) repeatFailed = repeat;
    } finally {
      setRunning(undefined);
    }
  }

  show([], h("p.hint", {}, hint));
  return {
    run,
    // retry is for a tab whose requests only read.
    retry: () => repeatFailed?.(),
    showRecorded(call) {
      if (running) return;
      const { time, caller, client, rows } = call;
      show(
        [badge(call.outcome), callView({ name: call.tool, arguments: call.arguments }), h("span.muted", {}, milliseconds(call.duration_ms))],
        [
          h("p.muted", {}, "From the history, not run again."),
          undoView(call.undo_id, call.statement),
          call.error && note("error", call.error),
          valueView({ time: localTime(time), caller, client, rows, undo_id: call.undo_id }),
        ],
        rawView("History entry", stringify(call)));
    },
  };
}
