package preview_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

var readings = &schema.Table{
	Entry: schema.Entry{Name: "r", Type: schema.TimeSeries},
	Columns: []schema.Column{
		{Name: "ts", Type: "TIMESTAMPTZ(3)"}, {Name: "volts", Type: "FLOAT8"},
		{Name: "dev", Type: "VARCHAR(8)", Tag: true}, {Name: "site", Type: "VARCHAR(8)", Tag: true},
	},
	PrimaryKey: []string{"dev"},
}

func parsed(t *testing.T, sql string) *preview.Change {
	t.Helper()
	verdict := sqltext.Classify(sql, sqltext.KWDB)
	script, ok := verdict.Script()
	if !ok {
		t.Fatalf("%s: %s", sql, verdict.Reason)
	}
	return preview.Parse(&script.Statements[0])
}

func wire(values ...string) (row [][]byte) {
	for _, value := range values {
		row = append(row, []byte(value))
	}
	return row
}

func TestAnInsertThatFailsMidwayLeavesNoRows(t *testing.T) {
	batch := overlap.NewBatch(readings, time.UTC, time.Unix(0, 0))
	if err := parsed(t, "INSERT INTO r VALUES ('2026-08-01', 230, 'a', NULL)").AddRows(batch, readings, nil, nil); err != nil {
		t.Fatal(err)
	}
	before := batch.StoredQueries()
	cutOff := errors.New("division by zero")
	err := parsed(t, "INSERT INTO r (ts, dev, site) SELECT * FROM other").AddRows(batch, readings, nil, func(_ string, add func([][]byte) error) error {
		return errors.Join(add(wire("2020-01-01", "a", "north")), add(wire("2026-08-01", "b", "south")), cutOff)
	})
	if !errors.Is(err, cutOff) {
		t.Fatal(err)
	}
	if after := batch.StoredQueries(); !slices.Equal(after, before) || batch.TagsQuery() != "" {
		t.Errorf("the queries cover its rows:\n%s\n%s", after, batch.TagsQuery())
	}
	if batch.Replaces(wire("a", "2020-01-01")) || !batch.Replaces(wire("a", "2026-08-01")) {
		t.Error("only the reading that the first INSERT replaces is to be saved")
	}
	if findings := batch.Findings(release.Version{}); len(findings) != 1 {
		t.Errorf("%d findings", len(findings))
	}
}

func TestOnlyARandomKeyKeepsRowsFromBeingCompared(t *testing.T) {
	for sql, isRandom := range map[string]bool{
		"INSERT INTO r (ts, dev) VALUES ('2026-08-01', 'a'), ('2026-08-01', random()::STRING)":         true,
		"INSERT INTO r (ts, dev) VALUES ('2026-08-01', unique_rowid()::STRING)":                        true,
		"WITH k AS (SELECT random()::STRING) INSERT INTO r (ts, dev) VALUES ('2026-08-01', (TABLE k))": true,
		"INSERT INTO r (ts, dev) SELECT ts, random()::STRING FROM other":                               true,
		"INSERT INTO r (ts, dev) VALUES ('2026-08-01', lower('RANDOM'))":                               false,
		"INSERT INTO r (ts, dev, volts) VALUES ('2026-08-01', 'a', random())":                          false,
		"INSERT INTO r (dev, ts, volts) SELECT dev, ts, random() FROM other":                           false,
	} {
		err := parsed(t, sql).AddRows(overlap.NewBatch(readings, time.UTC, time.Unix(0, 0)), readings, nil,
			func(_ string, add func([][]byte) error) error { return add(wire("a", "2026-08-01")) })
		if (err != nil) != isRandom || isRandom && !strings.Contains(err.Error(), "random()") {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestANestedWriteIsNamedWithItsArticle(t *testing.T) {
	for write, want := range map[string]string{
		"INSERT INTO t VALUES (1)": "an INSERT", "UPSERT INTO t VALUES (1)": "an UPSERT", "UPDATE t SET a = 1": "an UPDATE", "DELETE FROM t": "a DELETE",
	} {
		if got := parsed(t, "SELECT * FROM ["+write+" RETURNING a]").Obstacle(); !strings.Contains(got, "holds "+want) {
			t.Errorf("%s: %s", write, got)
		}
	}
}
