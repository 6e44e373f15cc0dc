// What a write would do, or did: the results of write-query, import-file and undo-write.
import { counted, h, note } from "./dom.js";
import { valueView } from "./values.js";

const FIRST_WORD = /^(?:\s|--.*|\/\*[^]*?\*\/)*(\w+)/;
const SAMPLE_LABELS = {
  UPDATE: "Some of the rows, with their old values",
  DELETE: "Some of the rows that it would delete",
  INSERT: "Some of the rows that it would write",
  UPSERT: "Some of the rows that it would write",
};

function placeView({ database, host, label }) {
  return host && h("p.place", {}, label && [h("span.badge.warning", {}, label), " "],
    "Database ", h("strong", {}, database), " on ", h("strong", {}, host));
}

function headline({ dry_run: isPreview, affected_rows: count, restored_rows: restored, counts, tables }) {
  const total = (key) => tables.reduce((sum, table) => sum + Number(table[key]), 0);
  if (restored != null) return `It restored ${counted(restored, "row")}.`;
  if (tables) return `It would put back ${counted(total("missing_rows"), "missing row")}, and replace ${total("replaced_rows")}.`;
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

function sampleView({ columns, column_types, rows, csv }, label) {
  if (csv) return [h("h3", {}, label), h("pre", {}, csv)];
  return rows?.length > 0 && [h("h3", {}, label), valueView({ columns, column_types, rows })];
}

// terms, if given, say on what condition the previewed write would run.
export function writeView(data, terms) {
  const {
    result_type, dry_run: isPreview, database, host, label, counts, overwritten_rows, lost_columns, discarded_rows,
    undoable, warnings, metadata, columns, column_types, rows, csv, sample, ...rest
  } = data;
  const verb = metadata?.query?.match(FIRST_WORD)?.[1].toUpperCase();
  const sampleLabel = (!data.statement_count && SAMPLE_LABELS[verb]) || "Some of the rows: existing ones have their old values";
  if (isPreview || rest.affected_rows === null) delete rest.affected_rows; // the headline has it
  return [
    placeView(data),
    h("p.headline", {}, headline(data)),
    terms && h("p", {}, terms),
    lossesView(data),
    warnings?.length > 0 && h("ul.note.warning.warnings", {}, warnings.map((warning) => h("li", {}, warning))),
    metadata?.notice && note("warning", metadata.notice),
    sampleView(data, isPreview ? sampleLabel : "Returned rows"),
    sample && sampleView(sample, SAMPLE_LABELS.INSERT),
    Object.keys(rest).length > 0 && valueView(rest),
  ];
}
