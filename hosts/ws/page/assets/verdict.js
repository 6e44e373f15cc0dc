// The classifier's verdict on the editor's text, kept current while it is typed.
import { $, badge, fill, h, milliseconds } from "./dom.js";
import { request } from "./socket.js";

const statement = $("#statement");
const dialect = $("#dialect");
const MEANING = {
  read: "read-query runs this.",
  write: "read-query refuses this; write-query runs it.",
  refused: "Neither tool runs this.",
};
const MAX_QUOTED = 80;
let judging;

// The verdict counts UTF-8 bytes, and JavaScript UTF-16 units.
function splitAtBytes(text, start, end) {
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return [bytes.subarray(0, start), bytes.subarray(start, end), bytes.subarray(end)].map((part) => decoder.decode(part));
}

// The text lies, invisible, under the editor: it carries the mark and sets the height.
const underlay = (...parts) => fill($("#marks"), parts, "\n");

function verdictView(sql, { verdict: { kind, reason, query, start = 0, end = 0 }, ms }) {
  const [before, token, after] = splitAtBytes(sql, Number(start), Number(end));
  underlay(before, token && h("mark", { "data-state": kind }, token), after);
  const quoted = token.length > MAX_QUOTED ? token.slice(0, MAX_QUOTED) + "…" : token;
  const heading = h("div.row", {}, badge(kind), h("span", {}, MEANING[kind]), h("small.end", { "aria-hidden": "true" }, milliseconds(ms)));
  if (kind === "read") {
    return [heading, query === sql
      ? h("p.muted", {}, "No LIMIT is added.")
      : h("p.rewritten", {}, h("span.muted", {}, "Runs as "), h("code", {}, query))];
  }
  const place = token && h("span.muted", {}, " · at ", h("mark", { "data-state": kind }, quoted),
    sql.includes("\n") && ` on line ${before.split("\n").length}`);
  return [heading, h("p", {}, reason, place)];
}

// One request is in flight at a time, so a fast typist builds no queue.
async function judgeUntilCurrent() {
  for (;;) {
    const asked = { op: "classify", sql: statement.value, dialect: dialect.value };
    const answer = await (asked.sql.trim() ? request(asked).catch((error) => ({ error })) : {});
    if (asked.sql !== statement.value || asked.dialect !== dialect.value) continue;
    const idle = answer.error?.message ?? "The verdict appears here as you type. Nothing is sent to the database.";
    fill($("#verdict"), answer.verdict ? verdictView(asked.sql, answer) : h("p.muted", {}, idle));
    const writes = answer.verdict?.kind === "write";
    $("#run-read").classList.toggle("primary", !writes);
    $("#run-write").classList.toggle("primary", writes);
    judging = undefined;
    return answer.verdict?.kind;
  }
}

// judge resolves with the kind of the text as it is now.
export function judge() {
  underlay(statement.value);
  return (judging ??= judgeUntilCurrent());
}

let dialectChosen = false;

export function suggestDialect(name) {
  if (!dialectChosen) dialect.value = name;
  judge();
}

// kindOf judges a text other than the editor's.
export const kindOf = async (sql) => (await request({ op: "classify", sql, dialect: dialect.value })).verdict.kind;

// targetsOf names the tables and the like that a write changes.
export const targetsOf = async (sql) => (await request({ op: "targets", sql, dialect: dialect.value })).targets;

dialect.addEventListener("change", () => {
  dialectChosen = true;
  judge();
});
