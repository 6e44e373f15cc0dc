// Buttons that offer the next call. The tab that holds one runs it, and shows its answer.
import { h } from "./dom.js";

const undone = new Map();

export const requestCall = (element, call) => element.dispatchEvent(new CustomEvent("call", { bubbles: true, detail: call }));

export function callButton(label, name, args) {
  const onclick = ({ currentTarget }) => requestCall(currentTarget, { name, arguments: args });
  return h("button", { type: "button", "data-runs": true, onclick }, label);
}

// againButton repeats a call with some other arguments.
export const againButton = (label, call, changes) => callButton(label, call.name, { ...call.arguments, ...changes });

export function undoButton(label, id, statement) {
  if (statement) undone.set(id, statement);
  const button = callButton(label, "undo-write", { undo_id: id });
  button.classList.add("undo");
  return button;
}

// statementUndoneBy is the write that an undo_id belongs to, if the page has seen it.
export const statementUndoneBy = (id) => undone.get(id);
