//go:build kwdb

package mcpserver_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func (v seededValues) bytes() string { return "x'" + v.hex() + "'" }

func TestKWDBLiveEveryRelationalTypeSurvivesUndo(t *testing.T) {
	uri := kwdbtest.WithDatabase(mcptest.KWDB(t, "mcp_undo_types"), "mcp_undo_types_rel")
	for seed := range uint64(2) {
		v := seededValues{rand.New(rand.NewPCG(seed, 0))}
		types := append(v.relationalTypes(), typedValues{"NCHAR(40)", v.text}, typedValues{"NVARCHAR(40)", v.text}, typedValues{"VARBYTES", v.bytes})
		if mcptest.Release(t, uri).Has(release.LargeObjects) {
			types = append(types, typedValues{"BLOB", v.bytes}, typedValues{"CLOB", v.text})
		}
		if mcptest.Release(t, uri).Has(release.CaselessText) {
			types = append(types, typedValues{"CITEXT", v.text})
		}
		checkRelationalTypes(t, uri, v, types)
	}

	c := mcptest.Start(t, uri, savingTo(t.TempDir()))
	c.Write("CREATE TABLE keyless (n INT, twice INT AS (n * 2) STORED); INSERT INTO keyless VALUES (1), (1), (NULL)").OK()
	snapshot := rowsOf(c, "SELECT rowid, * FROM keyless ORDER BY rowid")
	writeAndUndo(t, c, snapshot, "DELETE FROM keyless WHERE n = 1", 2)
	writeAndUndo(t, c, snapshot, "UPDATE keyless SET n = 5", 3)
}

func TestKWDBLiveEveryTimeSeriesTypeSurvivesUndo(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_undo_readings")
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"), savingTo(t.TempDir()))
	for seed, precision := range []int{3, 6, 9} {
		v := seededValues{rand.New(rand.NewPCG(uint64(seed), 0))}
		tags := []typedValues{{"INT2", v.integer(16)}, {"INT4", v.integer(32)}, {"INT8", v.integer(64)}, {"BOOL", v.oneOf("true", "false")},
			{"FLOAT4", v.float4}, {"FLOAT8", v.float8}, {"CHAR(40)", v.text}, {"VARCHAR(40)", v.text}, {"NCHAR(40)", v.text}, {"VARBYTES(40)", v.bytes}}
		values := append(slices.Clone(tags), typedValues{"NVARCHAR(40)", v.text}, typedValues{"TIMESTAMP", v.moment(1800)}, typedValues{"TIMESTAMPTZ(6)", v.moment(1800)},
			typedValues{"TIMESTAMP(9)", v.moment(1971)}, typedValues{"TIMESTAMPTZ(9)", v.moment(1971)}, typedValues{"GEOMETRY", v.oneOf("'POINT(1.5 2)'", "'LINESTRING(0 0,1 1)'")})
		_, valueColumns := columnList("c", values)
		tagNames, tagColumns := columnList("t", tags)
		table, times := fmt.Sprint("typed", precision), make([]string, seededRows)
		for n := range times {
			times[n] = fmt.Sprintf("'2026-03-08 %02d:%02d:00.%09d+00:00'", v.IntN(24), n, v.IntN(1e9)) // in one partition, as each takes much disk on KWDB 2.2
		}
		insert := func() string {
			return "INSERT INTO " + table + " VALUES " + seededList(func(n int) string {
				return fmt.Sprint(times[n], v.row(values), ", ", n%10, ", 'it''s 电'", v.row(tags))
			})
		}
		mcptest.Exec(t, uri, fmt.Sprintf("CREATE TABLE %s (ts TIMESTAMPTZ(%d) NOT NULL%s) TAGS (dev INT NOT NULL, site VARCHAR(16) NOT NULL%s) PRIMARY TAGS (dev, site)",
			table, precision, valueColumns, tagColumns), insert())
		snapshot := rowsOf(mcptest.Start(t, uri), "SELECT * FROM "+table+" ORDER BY dev, ts")
		var deletes, updates []string
		for dev := range 10 {
			device := fmt.Sprintf(" WHERE dev = %d AND site = 'it''s 电'", dev)
			deletes = append(deletes, "DELETE FROM "+table+device)
			updates = append(updates, "UPDATE "+table+" SET "+strings.ReplaceAll(tagNames[2:], ",", " = NULL,")+" = NULL"+device)
		}
		writeAndUndo(t, c, snapshot, "DELETE FROM "+table+" WHERE ts > '1970-06-01'", seededRows)
		writeAndUndo(t, c, snapshot, strings.Join(deletes, ";"), seededRows+10)
		writeAndUndo(t, c, snapshot, strings.Join(updates, ";"), 10)
		writeAndUndo(t, c, snapshot, insert(), seededRows)
	}
}
