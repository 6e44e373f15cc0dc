// Form fields for the properties of a JSON Schema.
import { fill, h } from "./dom.js";
import { entries, Exact, parse } from "./json.js";

const HOLDS_SQL = ["sql", "compare", "where"];
// These say what a tool works on, so they come first, with those that are required.
const LEADING = ["table", "undo_id"];
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;
let lastListID = 0;

function control(name, { type, enum: listed }) {
  // A checkbox could not tell false from the default, which may be true.
  const choices = type === "boolean" ? ["true", "false"] : listed;
  if (choices) return h("select", { name }, new Option("default", ""), choices.map((choice) => new Option(choice)));
  if (type === "array") return h("textarea", { name, rows: 1, spellcheck: "false", placeholder: "a, b or JSON" });
  if (HOLDS_SQL.includes(name)) return h("textarea", { name, rows: name === "sql" ? 3 : 1, spellcheck: "false" });
  return h("input", { name, type: "text", spellcheck: "false", autocomplete: "off" });
}

const countPlaceholders = (sql = "") => [...sql.matchAll(/\$(\d+)/g)].reduce((most, [, n]) => Math.max(most, Number(n)), 0);

// Values keep their spaces. A comma parts them only on a single line, and not in a statement's only parameter.
function listOf(name, { [name]: text, sql }) {
  if (text.trim().startsWith("[")) {
    try {
      return parse(text);
    } catch (error) {
      throw new Error(`${name} starts like a JSON array, but is not one: ${error.message}`);
    }
  }
  const lines = text.replace(/\n+$/, "").split("\n");
  const isOneValue = name === "params" && countPlaceholders(sql) < 2;
  return lines.length > 1 || isOneValue ? lines : lines[0].split(/, ?|，/);
}

function valueOf(name, { type }, texts) {
  const typed = texts[name].trim();
  if (type === "boolean") return typed === "true";
  if (type === "array") return listOf(name, texts);
  if (type !== "integer" && type !== "number") return texts[name];
  if (!NUMBER.test(typed)) throw new Error(`${name} takes a number, such as 1500, and not “${typed}”.`);
  return new Exact(typed);
}

// argumentsOf reads a form's texts. Empty ones are left out, so that the server's defaults apply, and
// so are parameters that the statement has no place for.
export function argumentsOf(texts, properties = {}) {
  const applies = (name) => texts[name]?.trim() && (name !== "params" || countPlaceholders(texts.sql) > 0);
  return Object.fromEntries(entries(properties).filter(([name]) => applies(name)).map(([name, property]) => [name, valueOf(name, property, texts)]));
}

function suggestions(input, complete) {
  const list = h("datalist", { id: `suggestions-${++lastListID}` });
  input.setAttribute("list", list.id);
  async function suggest() {
    const typed = input.value;
    const values = await complete(input.name, typed).catch(() => []); // running the form reports the cause
    if (typed === input.value) fill(list, values.map((value) => new Option(value)));
  }
  input.addEventListener("focus", suggest);
  input.addEventListener("input", suggest);
  return list;
}

// drawFields fills container. complete(name, typed), if given, resolves with suggestions.
export function drawFields(container, { properties = {}, required = [] }, complete) {
  const leads = (name) => required.includes(name) || LEADING.includes(name);
  fill(container, entries(properties).sort(([a], [b]) => leads(b) - leads(a)).map(([name, property]) => {
    const input = control(name, property);
    input.required = required.includes(name);
    return h(name === "sql" ? "label.field.wide" : "label.field", {},
      h("span", {}, h("code", {}, name), input.required && h("small", {}, " required")),
      input,
      property.description && h("small", {}, property.description),
      complete && suggestions(input, complete));
  }));
}
