// JSON.parse rounds long numbers and moves keys such as "1" to the front. This JSON does neither.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
const KEYS = Symbol("keys in their order");

// Exact is a number as it was written.
export class Exact {
  constructor(text) {
    this.text = text;
  }
  toString() {
    return this.text;
  }
  valueOf() {
    return Number(this.text);
  }
}

export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Exact);

export const entries = (object) => (object[KEYS] ?? Object.keys(object)).map((key) => [key, object[key]]);

export function parse(text) {
  JSON.parse(text); // throws on bad syntax, so what follows may trust the tokens
  const tokens = text.match(TOKEN).filter((token) => token !== "," && token !== ":");
  let next = 0;
  function value() {
    const token = tokens[next++];
    if (token === "[") {
      const array = [];
      while (tokens[next] !== "]") array.push(value());
      next++;
      return array;
    }
    if (token === "{") {
      const object = Object.create(null, { [KEYS]: { value: [] } });
      while (tokens[next] !== "}") {
        const key = value();
        object[KEYS].push(key);
        object[key] = value();
      }
      next++;
      return object;
    }
    return /^[-\d]/.test(token) ? new Exact(token) : JSON.parse(token);
  }
  return value();
}

export function stringify(value) {
  if (value instanceof Exact) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringify).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${stringify(member)}`).join(",")}}`;
}

export const asText = (value) => (typeof value === "string" ? value : stringify(value));

// indent changes only the white space between the tokens of a JSON text.
export function indent(text) {
  const opens = (token) => token === "{" || token === "[";
  const closes = (token) => token === "}" || token === "]";
  let depth = 0;
  const line = () => "\n" + "  ".repeat(depth);
  return (text.match(TOKEN) ?? [])
    .map((token, i, tokens) => {
      if (opens(token) && !closes(tokens[i + 1])) {
        depth++;
        return token + line();
      }
      if (closes(token) && !opens(tokens[i - 1])) {
        depth--;
        return line() + token;
      }
      if (token === ",") return token + line();
      return token === ":" ? ": " : token;
    })
    .join("");
}
