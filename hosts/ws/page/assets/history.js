// The server's calls as they end, newest first.
import { undoButton } from "./actions.js";
import { $, badge, counted, h, localTime, milliseconds, onSubmit, say } from "./dom.js";
import { loadQueryCall } from "./editor.js";
import { asText, stringify } from "./json.js";
import { explained } from "./mcp.js";
import { runInSavedWrites } from "./saved.js";
import { on } from "./socket.js";
import { showTab } from "./tabs.js";

const MAX_CALLS = 1000;
const MAX_EXCERPT = 400;
const OWN_CLIENT = "kwdb-mcp-console";
const list = $("#calls");
const filter = $("#history-filter");
const shown = new Map();

// The list is one stop for the Tab key, and the arrows move within it.
function makeTabStop(button) {
  list.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  button?.setAttribute("tabindex", 0);
}

const visibleButtons = () => [...list.querySelectorAll("li:not([hidden]) > .call")];

function load(call, button) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  makeTabStop(button);
  if (call.tool === "read-query" || call.tool === "write-query") return loadQueryCall(call);
  showTab("tools");
  $("#tools").dispatchEvent(new CustomEvent("recorded", { detail: call }));
}

function callView(call) {
  const subject = call.statement || stringify(call.arguments ?? {});
  const facts = [call.client || call.caller, milliseconds(call.duration_ms), call.rows > 0 && counted(call.rows, "row")];
  const button = h("button.call", { tabindex: -1, onclick: () => load(call, button) },
    h("span.row", {},
      badge(call.outcome), h("strong", {}, call.tool), String(call.arguments?.dry_run) === "true" && badge("dry run")),
    subject !== "{}" && h("code.excerpt", {}, subject.slice(0, MAX_EXCERPT)),
    call.error && h("span.excerpt.reason", {}, call.error.slice(0, MAX_EXCERPT)),
    h("small", {}, facts.filter(Boolean).join(" · ")),
    h("time", { datetime: call.time, title: call.time }, localTime(call.time)));
  return h("li", {}, button, call.undo_id && undoButton("Undo…", call.undo_id, call.statement));
}

function searchedText({ tool, statement, arguments: args, error, client, caller, outcome, undo_id: undoID }) {
  const { sql, ...others } = args ?? {};
  return [tool, statement, error, client, caller, outcome, undoID, Object.entries(others).flat(2).map(asText)].flat().join("\n").toLowerCase();
}

function applyFilter() {
  const { search, failed, others } = filter.elements;
  const words = search.value.trim().toLowerCase();
  for (const { call, item, text } of shown.values()) {
    item.hidden = !text.includes(words) ||
      (failed.checked && ["ok", "asked"].includes(call.outcome)) ||
      (others.checked && call.client === OWN_CLIENT);
  }
  const buttons = visibleButtons();
  if (!list.contains(document.activeElement)) makeTabStop(buttons[0]);
  $("#history-count").textContent = (buttons.length < shown.size ? `${buttons.length} of ` : "") + counted(shown.size, "call");
  $("#history-empty").hidden = shown.size > 0;
}

on("history", ({ calls, error }) => {
  say($("#history-error"), error && `The history cannot be read. ${explained(error)}`);
  for (const call of calls ?? []) {
    const key = String(call.id);
    if (shown.has(key)) continue;
    shown.set(key, { call, item: callView(call), text: searchedText(call) });
    list.prepend(shown.get(key).item);
  }
  for (const [key, { item }] of shown) {
    if (shown.size <= MAX_CALLS) break;
    item.remove();
    shown.delete(key);
  }
  applyFilter();
});

list.addEventListener("call", ({ detail: call }) => runInSavedWrites(call));
filter.addEventListener("input", applyFilter);
onSubmit(filter, applyFilter);
list.addEventListener("keydown", (event) => {
  const buttons = visibleButtons();
  const i = buttons.indexOf(event.target);
  const next = buttons[{ ArrowUp: i - 1, ArrowDown: i + 1, Home: 0, End: buttons.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  makeTabStop(next);
  next.focus();
});
