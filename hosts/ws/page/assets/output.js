// The lower half of a tab: runs one request at a time, and shows its answer beside the raw JSON-RPC.
import { confirmWrite } from "./confirm.js";
import { badge, fill, h, milliseconds, note } from "./dom.js";
import { indent, parse, stringify } from "./json.js";
import { resultView } from "./result-view.js";
import { request } from "./socket.js";
import { valueView } from "./values.js";

function rawView(title, text) {
  const copy = h("button.quiet.end", { "aria-label": `Copy the ${title.toLowerCase()}` }, "Copy");
  copy.addEventListener("click", () => navigator.clipboard.writeText(text)
    .then(() => fill(copy, "Copied"), () => fill(copy, "The browser refused")));
  return [h("div.row", {}, h("h3", {}, title), copy), h("pre", {}, indent(text))];
}

export function createOutput(panel, hint) {
  const status = h("div.row", { role: "status" });
  const cancel = h("button.cancel", { hidden: true, onclick: () => running.abort() }, "Cancel ", h("kbd", {}, "Esc"));
  const view = h("div.view.stack", { tabindex: 0, role: "region", "aria-label": "Result" });
  const raw = h("div.raw", { tabindex: 0, role: "region", "aria-label": "Raw JSON" });
  panel.append(h("div.output", {}, h("div.row.bar", {}, status, cancel), h("div.panes", {}, view, raw)));
  panel.addEventListener("keydown", (event) => event.key === "Escape" && running?.abort());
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

  async function exchange(method, params, name) {
    const send = (confirmed) => request({ op: "rpc", method, params, confirmed }, running.signal);
    show([badge("running"), name]);
    let answer = await send(false);
    if (answer.needs_confirmation) {
      show([badge("asked"), name]);
      if (running.signal.aborted || !(await confirmWrite(params))) {
        return show([badge("not run"), name], h("p.muted", {}, "The write was not sent."));
      }
      show([badge("running"), name]);
      answer = await send(true);
      document.dispatchEvent(new Event("wrote")); // the schema may have changed
    }
    const response = parse(answer.response);
    show(
      [badge(response.error || response.result.isError ? "error" : "ok"), name, h("span.muted", {}, milliseconds(answer.ms))],
      resultView(response),
      [rawView("Request", answer.request), rawView("Response", answer.response)]);
  }

  show([], h("p.hint", {}, hint));
  return {
    // build gives the request's params, or throws what is wrong with the form.
    async run(method, build) {
      if (running) return;
      setRunning(new AbortController());
      let params, name;
      try {
        params = build();
        name = h("code", {}, params.name ?? params.uri);
        await exchange(method, params, name);
      } catch (error) {
        if (error.message !== "cancelled") show([badge("error"), name], note("error", error.message));
        else show([badge("cancelled"), name], params.name === "write-query" && note("warning", "The write may have taken effect before it was cancelled."));
      } finally {
        setRunning(undefined);
      }
    },

    showRecorded(call) {
      if (running) return;
      const { time, caller, client, rows } = call;
      const facts = Object.entries({ time, caller, client, rows }).filter(([, value]) => value != null && value !== "");
      show(
        [badge(call.outcome), h("code", {}, call.tool), h("span.muted", {}, `${milliseconds(call.duration_ms)} · from the history, not run again`)],
        [
          call.error && note("error", call.error),
          call.cut && note("warning", "This call was too long for the history: its statement is cut short or its arguments are left out."),
          valueView(Object.fromEntries(facts)),
        ],
        rawView("History entry", stringify(call)));
    },
  };
}
