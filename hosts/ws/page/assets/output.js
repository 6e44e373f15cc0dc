// The lower half of a tab: runs one request at a time, and shows its answer beside the raw JSON-RPC.
import { tools } from "./connection.js";
import { $, badge, fill, h, localTime, milliseconds, note, readableURI } from "./dom.js";
import { exchange, outcomeOf, undoIDOf } from "./exchange.js";
import { parse, stringify } from "./json.js";
import { foldButton, rawView } from "./raw-pane.js";
import { resultView } from "./result-view.js";
import { valueView } from "./values.js";

const MAX_SUBJECT = 2000;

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

export function createOutput(panel, hint) {
  const status = h("div.row.status", { role: "status" });
  const cancel = h("button.cancel", { hidden: true, onclick: () => running.abort() }, "Cancel ", h("kbd", {}, "Esc"));
  const view = h("div.view.stack", { tabindex: 0, role: "region", "aria-label": "Result" });
  const raw = h("div.raw", { tabindex: 0, role: "region", "aria-label": "Raw JSON" });
  panel.append(h("div.output", {}, h("div.row.bar", {}, status, cancel, foldButton()), h("div.panes", {}, view, raw)));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && !panel.hidden && !$("dialog[open]") && running?.abort());
  let running;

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

  function undoView(id) {
    const onclick = () => run("tools/call", () => ({ name: "undo-write", arguments: { undo_id: id } }));
    return id && tools.has("undo-write") && h("div.row", {}, h("button.undo", { onclick }, "Undo this write…"));
  }

  function showAnswer(params, answer) {
    const response = parse(answer.response);
    show(
      [badge(outcomeOf(response)), callView(params), h("span.muted", {}, milliseconds(answer.ms))],
      [undoView(undoIDOf(response)), resultView(response)],
      [rawView("Request", answer.request), rawView("Response", answer.response)]);
  }

  // build gives the request's params, or throws why there is nothing to send.
  async function run(method, build) {
    if (running) return;
    setRunning(new AbortController());
    let params, stage;
    try {
      params = build();
      const answer = await exchange(method, params, running.signal, (next) => show([badge(stage = next), callView(params)]));
      if (answer) showAnswer(params, answer);
      else show([badge("not run"), callView(params)], h("p.muted", {}, "The write was not run."));
    } catch (error) {
      if (!params) show(badge("not run"), note("error", error.message));
      else if (error.message !== "cancelled") show([badge("error"), callView(params)], note("error", error.message));
      else show([badge("cancelled"), callView(params)], stage === "writing" && note("warning", "The write may have taken effect before it was cancelled."));
    } finally {
      setRunning(undefined);
    }
  }

  show([], h("p.hint", {}, hint));
  return {
    run,
    showRecorded(call) {
      if (running) return;
      const { time, caller, client, rows } = call;
      show(
        [badge(call.outcome), callView({ name: call.tool, arguments: call.arguments }), h("span.muted", {}, milliseconds(call.duration_ms))],
        [
          h("p.muted", {}, "From the history, not run again."),
          call.error && note("error", call.error),
          valueView({ time: localTime(time), caller, client, rows }),
        ],
        rawView("History entry", stringify(call)));
    },
  };
}
