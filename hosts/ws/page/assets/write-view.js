// What a write would do, or did: the results of write-query, import-file, undo-write and restore-backup.
import { withRows } from "./csv.js";
import { counted, h, localTime, note } from "./dom.js";
import { valueView } from "./values.js";

const FIRST_WORD = /^(?:\s|--.*|\/\*[^]*?\*\/)*(\w+)/;
const SAMPLE_LABELS = {
  UPDATE: "Some of the rows, with their old values",
  DELETE: "Some of the rows that it would delete",
  INSERT: "Some of the rows that it would write",
  UPSERT: "Some of the rows that it would write",
};
// The server's advice to a model on how to use a proposal, which the page has a button for.
const HOW_TO_CREATE = /^create_table is a proposal/;

const strong = (text) => h("strong", {}, text);

const tablesOf = ({ table, tables, copies }) => [...new Set([table, ...(copies ?? tables ?? []).map((one) => one.table)])].filter(Boolean);

// On KWDB a write may change another database than the connection's. A restore names the one that it fills.
function placeView({ database, host, label, location }, targets) {
  const words = location
    ? ["Into ", database ? ["the database ", strong(database)] : "the backup's own database", " on ", strong(host)]
    : [targets.length > 0 ? [strong(targets.join(", ")), " on "] : "On ", strong(host), `, through a connection to the database ${database}`];
  return host && h("p.place", {}, label && [h("span.badge.warning", {}, label), " "], words);
}

function undoHeadline({ dry_run: isPreview, tables = [], copies, restored_rows: rows, restored_devices: devices, removed_rows: removed }) {
  if (copies) return `It ${isPreview ? "would copy" : "copied"} the saved rows into ${counted(copies.length, "new table")}.`;
  const part = (verb, count, noun) => count > 0 && `${verb} ${counted(count, noun)}`;
  const total = (key, counts) => tables.filter((table) => table.counts === counts).reduce((sum, table) => sum + Number(table[key] ?? 0), 0);
  const parts = (isPreview ? [
    part("put back", total("missing_rows"), "missing row"),
    part("replace", total("replaced_rows"), "row"),
    part("put back the tags of", total("missing_rows", "devices") + total("replaced_rows", "devices"), "device"),
    part("remove", total("added_rows"), "added row"),
    part("remove", total("added_rows", "devices"), "added device"),
  ] : [part("restored", rows, "row"), part("put back the tags of", devices, "device"), removed > 0 && `removed ${removed} that the write added`]).filter(Boolean);
  if (parts.length === 0) return isPreview ? "No row differs from those that were saved." : "It restored 0 rows.";
  return `It ${isPreview ? "would " : ""}${new Intl.ListFormat("en").format(parts)}.`;
}

function restoreHeadline({ dry_run: isPreview, would_restore: chosen, affected_rows: rows, tables = [], verified }) {
  if (!isPreview) return verified ? `It restored and verified ${counted(tables.length, "table")}.` : "The restore is not verified.";
  return chosen ? `It would restore ${counted(rows, "row")} in ${counted(chosen.length, "table")}.` : "The backup does not list its tables.";
}

function headline(data) {
  const { dry_run: isPreview, affected_rows: count, counts } = data;
  if (data.saved_at) return undoHeadline(data);
  if (data.location) return restoreHeadline(data);
  if (data.create_table) return `There is no such table yet. ${data.file_rows === null ? "The file does not fit the one proposed" : `A new one would take ${counted(count, "row")}`}.`;
  if (count == null) return isPreview ? "The dry run has no count of rows." : "It ran. The database gives no count of rows.";
  return `It ${isPreview ? "would affect" : "affected"} ${counted(count, counts === "devices" ? "device" : "row")}.`;
}

function lossesView({ dry_run: isPreview, overwritten_rows: overwritten, lost_columns: lost, discarded_rows: discarded }) {
  const losses = [
    overwritten === null && "The rows that it overwrites cannot be counted.",
    overwritten > 0 && `It ${isPreview ? "would overwrite" : "overwrote"} ${counted(overwritten, "row")}.`,
    lost?.length > 0 && `Columns that ${isPreview ? "would lose" : "lost"} their values: ${lost.join(", ")}.`,
    discarded > 0 && `${isPreview ? "Would not be" : "Not"} stored: ${counted(discarded, "row")}.`,
  ].filter(Boolean);
  return losses.length > 0 && note("error", losses.join(" "));
}

const listView = (level, texts = []) => texts.length > 0 && h(`ul.note.${level}.warnings`, {}, texts.map((text) => h("li", {}, text)));

function sampleView(data, label) {
  const { columns, column_types, rows } = withRows(data);
  return rows?.length > 0 && [h("h3", {}, label), valueView({ columns, column_types, rows })];
}

// targets are what the write changes. lead follows the headline: on what terms it would run, or the way on.
export function writeView(data, { targets = tablesOf(data), lead } = {}) {
  const {
    result_type, dry_run: isPreview, database, host, label, counts, overwritten_rows, lost_columns, discarded_rows, undoable, warnings, failures,
    not_undone: notUndone, metadata, columns, column_types, rows, csv, sample, create_table, arguments: proposed, saved_at: savedAt, notice, ...rest
  } = data;
  const verb = metadata?.query?.match(FIRST_WORD)?.[1].toUpperCase();
  const sampleLabel = (!data.statement_count && SAMPLE_LABELS[verb]) || "Some of the rows: existing ones have their old values";
  if (isPreview || rest.affected_rows === null) delete rest.affected_rows; // the headline has it
  return [
    placeView(data, targets),
    h("p.headline", {}, headline(data)),
    lead,
    notice && h("p", {}, notice),
    savedAt && h("p.muted", {}, `The rows were saved at ${localTime(savedAt)}.`),
    lossesView(data),
    listView("error", failures),
    listView("warning", [...(warnings ?? []), ...(notUndone ?? [])].filter((warning) => !HOW_TO_CREATE.test(warning))),
    metadata?.notice && note("warning", metadata.notice),
    sampleView(data, isPreview ? sampleLabel : "Returned rows"),
    sample && sampleView(sample, SAMPLE_LABELS.INSERT),
    Object.keys(rest).length > 0 && valueView(rest),
  ];
}
