// Any JSON value as something to read: records as tables or cards, objects as lists of terms.
import { badge, h, note } from "./dom.js";
import { asText, entries, Exact, isObject } from "./json.js";

const NUMERIC_TYPE = /^(int[1248]?|float[48]?|numeric|decimal)$/;
const STATES = ["ok", "warning", "critical", "unknown"];
const NOTICES = ["notice", "warnings"];
const HOLDS_CODE = ["sql", "query", "statement", "rewrite", "plan", "restore", "create_table", "read_example_queries"];
const INSTANTS = ["start_ms", "end_ms"];
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];
const MAX_BRIEF_LINES = 3;
// In characters: a text that is longer than SHORT_TEXT wraps, and a wider table becomes cards.
const SHORT_TEXT = 30;
const CELL_PADDING = 3;
const MAX_TABLE_WIDTH = 100;

export const isNumericType = (type) => NUMERIC_TYPE.test(type);

// cellsOf gives a result's rows as arrays, whichever format they came in.
export const cellsOf = ({ columns, rows }) =>
  rows.map((row) => (Array.isArray(row) ? row : columns.map((column) => row[column])));

const scalar = (value) => (value === null ? h("i.muted", {}, "NULL") : asText(value));

const isScalar = (value) => !isObject(value) && !Array.isArray(value);

// Four digits, or all those before the point. The exact number is in the tooltip.
const ROUNDING = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, maximumFractionDigits: 0, roundingPriority: "morePrecision" });
export const rounded = (number) => h("span", { title: String(number) }, ROUNDING.format(Number(number)));

export const heading = (text, isNumber) => h(isNumber ? "th.number" : "th", { scope: "col" }, text);

export function table(headings, rows) {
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

export function bytesView(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(Math.abs(bytes), 1)) / 3), BYTE_UNITS.length - 1);
  return h("span.value.short", { title: `${bytes} bytes` }, `${Number((bytes / 1000 ** power).toFixed(1))} ${BYTE_UNITS[power]}`);
}

export const instantView = (ms) => h("span.value.short", { title: `${ms} ms` }, new Date(Number(ms)).toISOString().replace(/\.\d+/, ""));

// A key may break after each underscore.
const keyView = (key) => key.split(/(?<=_)/).map((part) => [part, h("wbr")]);

// textsOf gives the lines of a value that holds nothing but scalars, and undefined for any other.
function textsOf(value) {
  if (isScalar(value)) return [asText(value ?? "")];
  if (Array.isArray(value)) return value.every(isScalar) ? value.map(asText) : undefined;
  return Object.values(value).every(isScalar) ? entries(value).map(([key, item]) => `${key} ${asText(item)}`) : undefined;
}

const widthOf = (value) => textsOf(value)?.reduce((widest, text) => Math.max(widest, text.includes("\n") ? Infinity : text.length), 0) ?? Infinity;

function member(key, value) {
  if (value === undefined) return "";
  if (key === "status" && STATES.includes(value)) return badge(value);
  if (/(^|_)bytes(_|$)/.test(key) && value instanceof Exact) return bytesView(value);
  if (INSTANTS.includes(key) && value instanceof Exact) return instantView(value);
  if (HOLDS_CODE.includes(key) && value && !isObject(value) && textsOf(value)) return h("pre.code", {}, textsOf(value).join("\n"));
  return valueView(value);
}

// These keys may be a user's own, such as a device's tags, so one named bytes is not rounded.
const pairView = ([key, value]) =>
  h("span.pair", {}, h("span.muted", {}, key), " ", INSTANTS.includes(key) ? member(key, value) : valueView(value));

const cellView = (key, value) => (isObject(value) ? entries(value).map(pairView) : member(key, value));

function recordsView(records) {
  const keys = [...new Set(records.flatMap((record) => entries(record).map(([key]) => key)))];
  const widths = keys.map((key) => Math.max(...key.split("_").map((word) => word.length), ...records.map((record) => widthOf(record[key]))));
  const tableWidth = widths.reduce((sum, width) => sum + Math.min(width, SHORT_TEXT) + CELL_PADDING, 0);
  if (widths.includes(Infinity) || tableWidth > MAX_TABLE_WIDTH) return h("ul.cards", {}, records.map((record) => h("li", {}, objectView(record))));
  const aligned = (tag, key) => (records.some((record) => record[key] instanceof Exact) ? `${tag}.number` : tag);
  return table(
    keys.map((key) => h(aligned("th", key), { scope: "col" }, keyView(key))),
    records.map((record) => keys.map((key) => h(aligned("td", key), {}, cellView(key, record[key])))));
}

function termsView(members) {
  const needsWidth = (value) => !textsOf(value);
  return members.length > 0 && h("dl", {}, members.map(([key, value]) => [
    h(needsWidth(value) ? "dt.wide" : "dt", {}, keyView(key)),
    h(needsWidth(value) ? "dd.wide" : "dd", {}, member(key, value)),
  ]));
}

// An object reads as its notices, its brief facts in a line, and then the rest.
function objectView(object) {
  const hasRows = Array.isArray(object.columns) && Array.isArray(object.rows);
  const shownApart = [...NOTICES, ...(hasRows ? ["columns", "column_types", "rows"] : [])];
  const members = entries(object).filter(([key, value]) => !shownApart.includes(key) && value !== undefined && value !== "");
  const isBrief = ([key, value]) => !HOLDS_CODE.includes(key) && widthOf(value) <= SHORT_TEXT && textsOf(value).length <= MAX_BRIEF_LINES;
  return h("div.stack", {},
    NOTICES.flatMap((key) => object[key] || []).map((text) => note("warning", asText(text))),
    members.some(isBrief) && h("dl.facts", {}, members.filter(isBrief).map(([key, value]) => h("div", {}, h("dt", {}, key), h("dd", {}, cellView(key, value))))),
    termsView(members.filter((entry) => !isBrief(entry))),
    hasRows && rowsView(object));
}

export function valueView(value) {
  if (isObject(value)) return objectView(value);
  if (isScalar(value)) return h(widthOf(value) <= SHORT_TEXT ? "span.value.short" : "span.value", {}, scalar(value));
  if (value.length === 0) return h("i.muted", {}, "none");
  return value.every(isObject) ? recordsView(value) : h("ul.items", {}, value.map((item) => h("li", {}, valueView(item))));
}
