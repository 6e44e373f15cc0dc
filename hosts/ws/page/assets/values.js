// Any JSON value as something to read: records as tables, objects as lists of terms.
import { badge, h, note } from "./dom.js";
import { asText, entries, Exact, isObject } from "./json.js";

const NUMERIC_TYPE = /^(int[1248]?|float[48]?|numeric|decimal)$/;
const STATES = ["ok", "warning", "critical", "unknown"];

export const isNumericType = (type) => NUMERIC_TYPE.test(type);

// cellsOf gives a result's rows as arrays, whichever format they came in.
export const cellsOf = ({ columns, rows }) =>
  rows.map((row) => (Array.isArray(row) ? row : columns.map((column) => row[column])));

const scalar = (value) => (value === null ? h("i.muted", {}, "NULL") : asText(value));

function table(headings, rows) {
  return h("div.scroll", { tabindex: 0, role: "group", "aria-label": "Table" },
    h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows.map((cells) => h("tr", {}, cells)))));
}

export function rowsView(data) {
  const types = data.column_types ?? [];
  const aligned = (tag, i) => (isNumericType(types[i]) ? `${tag}.number` : tag);
  const view = table(
    data.columns.map((name, i) => h(aligned("th", i), { scope: "col" }, name, types[i] && h("small", {}, types[i]))),
    cellsOf(data).map((cells) => cells.map((cell, i) => h(aligned("td", i), {}, scalar(cell)))));
  view.classList.add("rows");
  return view;
}

function member(key, value) {
  if (key === "status" && STATES.includes(value)) return badge(value);
  if (key === "notice" && value) return note("warning", value);
  return value === undefined ? "" : valueView(value);
}

function recordsView(records) {
  const keys = [...new Set(records.flatMap((record) => entries(record).map(([key]) => key)))];
  return table(
    keys.map((key) => h("th", { scope: "col" }, key)),
    records.map((record) => keys.map((key) => h(record[key] instanceof Exact ? "td.number" : "td", {}, member(key, record[key])))));
}

// A record with paragraphs or records of its own would not fit in a table's row.
const isFlat = (record) => Object.values(record).every((value) =>
  Array.isArray(value) ? !value.some(isObject) : !(typeof value === "string" && value.includes("\n")));

export function valueView(value) {
  if (Array.isArray(value)) {
    if (value.length === 0) return h("i.muted", {}, "none");
    if (value.every((item) => isObject(item) && isFlat(item))) return recordsView(value);
    return h("ul.items", {}, value.map((item) => h("li", {}, valueView(item))));
  }
  if (!isObject(value)) return h("span.value", {}, scalar(value));
  const hasRows = Array.isArray(value.columns) && Array.isArray(value.rows);
  const members = entries(value).filter(([key]) => !(hasRows && ["columns", "column_types"].includes(key)));
  return h("dl", {}, members.map(([key, item]) => {
    const view = hasRows && key === "rows" ? rowsView(value) : member(key, item);
    const wide = Array.isArray(item) && item.some((part) => isObject(part) || Array.isArray(part));
    return [h(wide ? "dt.wide" : "dt", {}, key), h(wide ? "dd.wide" : "dd", {}, view)];
  }));
}
