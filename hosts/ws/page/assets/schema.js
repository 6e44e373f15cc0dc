// The schema browser, on describe-schema.
import { subscribe } from "./connection.js";
import { $, counted, fill, h, onSubmit } from "./dom.js";
import { loadExample } from "./editor.js";
import { callTool } from "./mcp.js";
import { paged } from "./paged.js";

const tree = $("#tree");
const search = $("#schema-search").elements.search;
const unfolded = new Set();
let latestLoad;

const describe = (args) => callTool("describe-schema", args);

function columnView(column, keys) {
  const role = [keys.includes(column.column_name) && "key", column.is_tag && "tag"].filter(Boolean).join(", ");
  return h("li", { title: column.comment || null },
    h("span", {}, column.column_name, role && h("small.role", {}, ` ${role}`)), h("small", {}, column.data_type));
}

function exampleView(sql) {
  const onclick = () => {
    loadExample(sql);
    $("#statement").focus();
  };
  return h("button.example", { title: sql, onclick }, sql.replace(/^(--.*\n)+/, ""));
}

async function loadTable(name, offset) {
  const table = await describe({ table: name, offset });
  const next = table.column_page?.next_offset;
  const view = [
    !offset && table.comment && h("p.muted", {}, table.comment),
    table.extent?.device_count != null && h("p.muted", {}, counted(table.extent.device_count, "device")),
    h("ul.columns", {}, table.columns.map((column) => columnView(column, table.primary_key ?? []))),
    !next && (table.read_example_queries ?? []).map(exampleView),
  ];
  return { view, next };
}

function tableView({ name, type, comment, matching_columns: matches }) {
  const body = h("div.stack");
  const kind = matches?.join(", ") ?? (type === "BASE TABLE" ? "" : type.toLowerCase().replace(/ table$/, ""));
  const details = h("details", { open: unfolded.has(name) },
    h("summary", { title: comment }, name, kind && h("small", {}, ` ${kind}`)), body);
  details.addEventListener("toggle", () => {
    if (details.open) unfolded.add(name);
    else unfolded.delete(name);
    fill(body); // which also takes its place from a load that is still under way
    if (details.open) paged(body.appendChild(h("div")), (offset) => loadTable(name, offset));
  });
  return details;
}

function databaseView({ name, current, table_count: count, tables }) {
  const about = [current && "current", count === undefined ? "not listed" : counted(count, "table")].filter(Boolean).join(", ");
  return [h("h3", {}, name, h("small", {}, ` ${about}`)), (tables ?? []).map(tableView)];
}

async function loadSchema() {
  const words = search.value.trim() || undefined;
  const container = (latestLoad = h("div"));
  tree.ariaBusy = true;
  await paged(container, async (offset) => {
    const { databases, matches, next_offset: next } = await describe({ search: words, offset });
    const view = databases?.map(databaseView) ?? matches?.map(tableView) ?? [];
    return { view: view.length > 0 ? view : h("p.muted", {}, "Nothing matches."), next };
  });
  if (container === latestLoad) fill(tree, container).ariaBusy = false;
}

onSubmit($("#schema-search"), loadSchema);
search.addEventListener("input", () => search.value === "" && loadSchema());
$("#schema-reload").addEventListener("click", loadSchema);
document.addEventListener("wrote", loadSchema);
// While the database is away, the tree stays as it was last seen.
subscribe("database", ({ state }) => (state === "connected" || !latestLoad) && loadSchema());
