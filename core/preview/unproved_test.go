package preview_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// unproved is the first refusal of a script in which every name means the table, on a connection eight hours east.
func unproved(sql string, table *schema.Table, params [][]byte) (refusal string) {
	verdict := sqltext.Classify(sql, sqltext.KWDB)
	script, _ := verdict.Script()
	for _, step := range preview.Steps(script, "d") {
		writes, unseen := step.Filtered(params)
		refusal = cmp.Or(refusal, unseen)
		for _, write := range writes {
			refusal = cmp.Or(refusal, write.Unproved(table, time.FixedZone("", 8*3600), release.Version{}))
		}
	}
	return refusal
}

func TestOnlyProvedShapesReachATimeSeriesTable(t *testing.T) {
	const remove, none, instead = "DELETE FROM r WHERE ", "matches 0 rows", "Send this instead:\nDELETE FROM r WHERE "
	for _, c := range []struct{ sql, want string }{
		{"DELETE FROM r", ""},
		{remove + "true", ""},
		{`DELETE FROM d.r AS x WHERE ('a' = x."dev") AND (TS >= $1 AND '2026/1/9 8:00' > ts)`, ""},
		{remove + "dev = $3 AND ts IN ($1, '2026-01-02T00:00:00.0010Z')", ""},
		{remove + "ts > '2026-01-05 07:00' AND ts < '2026-01-05 00:00Z'", ""},
		{"UPDATE r SET site = $2 WHERE dev = 'a'", ""},
		{"PREPARE p AS " + remove + "ts < $1; EXECUTE p('2026-01-01')", ""},

		{remove + "ts >= $1 AND ts < $2", none + ", as $2 is NULL"},
		{remove + "ts > '2026-01-05' AND ts < '2026-01-02' AND ts > '2026-01-01'", none},
		{remove + "ts > '2026-01-05 00:00Z' AND ts < '2026-01-05 07:00'", none},
		{remove + "ts > '2026-01-05' AND ts < '2026-01-05 00:00:00.001'", none},
		{remove + "ts NOT IN ('2026-01-02', NULL) AND ts > '2026-01-01'", none},
		{remove + "ts = '2026-01-02 00:00:00.0005'", none},
		{remove + "dev = 'longer than 8'", "cannot hold"},
		{remove + "dev = $4", "cannot hold"},
		{"UPDATE r SET site = 'x' WHERE dev = 'a' AND dev = 'b'", none},
		{"PREPARE p AS " + remove + "ts < $1 AND ts > $2; EXECUTE p('2026-01-09', '2026-01-01'); EXECUTE p(NULL, '2026-01-01')", none},

		{remove + "dev = 'a' OR (dev = 'a' AND ts > '2026-01-08')", instead + "dev = 'a';\n" + remove + "dev = 'a' AND ts > '2026-01-08';"},
		{remove + "ts BETWEEN $1 AND '2026-02-01' AND dev = $3", instead + "dev = 'o''k' AND ts >= '2026-01-01' AND ts <= '2026-02-01';"},
		{remove + "ts <> $1", instead + "ts < '2026-01-01';\n" + remove + "ts > '2026-01-01';"},
		{remove + "ts IN ($1, $2)", instead + "ts IN ('2026-01-01');"},
		{remove + "ts > $1 AND ts > '2026-01-03'", instead + "ts > '2026-01-03';"},
		{remove + "ts >= '2026-01-02 08:00:00.0005'", instead + "ts > '2026-01-02 00:00:00+00:00';"},
		{"UPDATE r SET site = $3 WHERE dev IN ('a', 'b')", "UPDATE r SET site = 'o''k' WHERE dev = 'a';\nUPDATE r SET site = 'o''k' WHERE dev = 'b';"},
		{"UPDATE r SET site = 'x' WHERE (dev = $3)", "instead:\nUPDATE r SET site = 'x' WHERE dev = 'o''k';"},
		{"EXPLAIN ANALYZE " + remove + "ts != $1", instead},
		{"SELECT * FROM [" + remove + "ts != $1]", instead},

		{remove + "ts < now() - 30d", "Work out a time first"},
		{remove + "ts < 'now'", "not a time in the form"},
		{remove + "ts < '2026-01-01'::DATE", "not a plain literal"},
		{remove + "ts < @cutoff", "not a plain literal"},
		{remove + "volts > 250", "for each device: " + remove + "dev = … AND ts IN (…)"},
		{remove + "NOT ts < $1", "no comparison"},
		{remove + "ts < $1 IS FALSE", "not a plain literal"},
		{remove + "ts < $1 AND", "incomplete"},
		{remove + "dev > 'a'", "compares dev by >"},
		{"DELETE FROM r USING other WHERE dev = 'a'", "a join"},
		{"UPDATE r SET site = 'x' WHERE dev = 'a' LIMIT 0", "LIMIT"},
		{"UPDATE r SET site = 'x' WHERE dev = 'a' AND ts > $1", "whole devices"},
		{"UPDATE r SET site = 'x'", "no WHERE"},
		{"UPDATE r SET volts = 1 WHERE dev = 'a'", "INSERT the whole row"},
		{"PREPARE p (DATE) AS " + remove + "ts < $1; EXECUTE p('2026-01-01')", "not a plain literal"},
		{"PREPARE p AS " + remove + "ts < $1; EXECUTE p(now())", "not a plain literal"},
		{"SET @text = 'DELETE FROM r'; PREPARE p AS @text; EXECUTE p", "cannot be checked"},
		{"DELETE FROM [53 AS r] WHERE ts != $1", "cannot be checked"},
	} {
		got := unproved(c.sql, readings, [][]byte{[]byte("2026-01-01"), nil, []byte("o'k"), []byte("a\x00")})
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s\n got %q\nwant %q", c.sql, got, c.want)
		}
	}
}

func TestALongRefusalHoldsOnlyWholeStatements(t *testing.T) {
	var devices []string
	for i := range 26 * 26 {
		devices = append(devices, "'"+string(rune('a'+i/26))+string(rune('a'+i%26))+"'")
	}
	got := unproved("DELETE FROM r WHERE ts < '2026-01-01' AND dev IN ("+strings.Join(devices, ", ")+")", readings, nil)
	if len(got) > 1400 || !strings.Contains(got, "676 statements") || !strings.HasSuffix(got, " AND ts < '2026-01-01';") {
		t.Error(got)
	}
}

func TestAnOldVersionIsNotSentADeleteBySomePrimaryTags(t *testing.T) {
	table := *readings
	table.PrimaryKey = []string{"dev", "site"}
	verdict := sqltext.Classify("DELETE FROM r WHERE dev = 'a'", sqltext.KWDB)
	script, _ := verdict.Script()
	writes, _ := preview.Steps(script, "d")[0].Filtered(nil)
	for version, isRefused := range map[string]bool{"2.2.2": true, "3.1.0": true, "3.2.0": false} {
		if got := writes[0].Unproved(&table, time.UTC, release.Parse(version)); strings.Contains(got, "all of the primary tags") != isRefused {
			t.Errorf("%s: %q", version, got)
		}
	}
}
