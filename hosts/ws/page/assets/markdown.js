// The Markdown that the server's prompts and guides use, as elements. Nothing is parsed as HTML.
import { h } from "./dom.js";
import { parse } from "./json.js";
import { table, valueView } from "./values.js";

const BLOCK = /^ *```.*\n(?<code>[^]*?)^ *```$|^#+ (?<heading>.*)|(?<rows>(?:^\|.*\n?)+)|(?<items>(?:^(?:-|\d+\.) .*\n?)+)|^.+/gm;

function inline(text) {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((part, i) => {
    if (i % 2 === 0) return part;
    return part.startsWith("`") ? h("code", {}, part.slice(1, -1)) : h("strong", {}, part.slice(2, -2));
  });
}

function tableView(text) {
  const cellsOf = (line) => line.split(/(?<!\\)\|/).slice(1, -1).map((cell) => inline(cell.trim().replaceAll("\\|", "|")));
  const [headings, , ...rows] = text.trim().split("\n").map(cellsOf);
  return table(headings.map((cell) => h("th", {}, cell)), rows.map((cells) => cells.map((cell) => h("td", {}, cell))));
}

function listView(text) {
  const items = text.trim().split("\n").map((line) => h("li", {}, inline(line.replace(/^\S+ /, ""))));
  return text.startsWith("-") ? h("ul", {}, items) : h("ol", { start: parseInt(text, 10) }, items);
}

// A prompt's live schema is a tool's answer, on one line.
function codeView(code) {
  try {
    const { data } = parse(code);
    if (data) return valueView(data);
  } catch {
    // It is no JSON, and is shown as it is.
  }
  return h("pre.code", {}, code);
}

function blockView({ 0: text, groups: { code, heading, rows, items } }) {
  if (code !== undefined) return codeView(code);
  if (heading) return h("h3", {}, inline(heading));
  if (rows) return tableView(rows);
  return items ? listView(items) : h("p", {}, inline(text));
}

export const markdownView = (text) => h("div.stack.markdown", {}, [...text.matchAll(BLOCK)].map(blockView));
