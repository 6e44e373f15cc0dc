// A compact server sends its tables as CSV, which suits a model and not a person.

const FIELD = /(?:"([^"]*(?:""[^"]*)*)"|([^,\n]*))([,\n])/gy;

// withRows gives a result's csv as rows. An empty field is NULL, and "" the empty text.
export function withRows(data) {
  if (data.csv === undefined) return data;
  const { csv, ...rest } = data;
  const records = [[]];
  for (const [, quoted, bare, end] of csv.matchAll(FIELD)) {
    records.at(-1).push(quoted?.replaceAll('""', '"') ?? (bare || null));
    if (end === "\n") records.push([]);
  }
  return { columns: records[0], ...rest, rows: records.slice(1, -1) };
}
