// Form fields for the properties of a JSON Schema.
import { fill, h } from "./dom.js";
import { asText, entries, Exact, parse } from "./json.js";

const HOLDS_SQL = ["sql", "compare", "where"];
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$/;
let lastListID = 0;

function control(name, { type, enum: choices }) {
  if (type === "boolean") return h("input", { name, type: "checkbox" });
  if (choices) return h("select", { name }, new Option("default", ""), choices.map((choice) => new Option(choice)));
  if (type === "array") return h("textarea", { name, rows: 1, spellcheck: "false", placeholder: "One a line, or JSON" });
  if (HOLDS_SQL.includes(name)) return h("textarea", { name, rows: 3, spellcheck: "false" });
  return h("input", { name, type: "text", spellcheck: "false", autocomplete: "off" });
}

function read(input, { type }) {
  if (type === "boolean") return input.checked || undefined;
  const typed = input.value.trim();
  if (typed === "") return undefined;
  if (type === "integer" || type === "number") {
    if (!NUMBER.test(typed)) throw new Error(`${input.name} takes a number, such as 1500, and not “${typed}”.`);
    return new Exact(typed);
  }
  if (type !== "array") return input.value;
  if (!typed.startsWith("[")) return typed.split("\n").map((line) => line.trim());
  try {
    return parse(typed);
  } catch (error) {
    throw new Error(`${input.name} starts like a JSON array, but is not one: ${error.message}`);
  }
}

function write(input, value) {
  const text = value == null ? "" : asText(value);
  if (input.type === "checkbox") input.checked = text === "true";
  else if (input.options && ![...input.options].some((option) => option.value === text)) input.add(new Option(text));
  input.value = text;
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

// createFields draws into container. complete(name, typed), if given, resolves with suggestions.
export function createFields(container, { properties = {}, required = [] }, complete) {
  const fields = entries(properties)
    .map(([name, property]) => ({ name, property, needed: required.includes(name), input: control(name, property) }))
    .sort((a, b) => b.needed - a.needed);
  fill(container, fields.map(({ name, property, needed, input }) => {
    input.required = needed && property.type !== "boolean";
    return h(HOLDS_SQL.includes(name) ? "label.field.wide" : "label.field", {},
      h("span", {}, h("code", {}, name), needed && h("small", {}, " required")),
      input,
      property.description && h("small", {}, property.description),
      complete && suggestions(input, complete));
  }));
  return {
    // Empty fields are left out, so that the server's defaults apply.
    values: () => Object.fromEntries(
      fields.map(({ name, property, input }) => [name, read(input, property)]).filter(([, value]) => value !== undefined)),
    set: (values) => fields.forEach(({ name, input }) => write(input, values[name])),
  };
}
