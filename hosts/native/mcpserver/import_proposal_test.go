package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func serveImports(t *testing.T, uri, dir string) (url string) {
	return mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.ImportDir, o.MaxRows, o.MaxResultBytes = dir, 5000, 1<<20 })
}

type proposedTable struct {
	CreateTable string `json:"create_table"`
	Arguments   json.RawMessage
	Warnings    []string
}

// loadAsProposed makes the three calls that take a file into a new table, and changes nothing of the proposal.
func (im importing) loadAsProposed(path, table string, more ...string) proposedTable {
	proposed := mcptest.Data[proposedTable](im.path(path, table, append(more, `"dry_run":true`)...).OK())
	im.Write(proposed.CreateTable).OK()
	im.Call("import-file", string(proposed.Arguments)).OK()
	return proposed
}

type proposalCase struct {
	file, want string
	rows       int
}

func checkProposals(t *testing.T, im importing, cases []proposalCase) {
	for i, c := range cases {
		table := fmt.Sprint("p", i)
		im.save("hill.csv", c.file)
		mcptest.Equal(t, im.loadAsProposed("hill.csv", table).CreateTable, "CREATE TABLE "+table+" "+c.want)
		mcptest.Equal(t, im.Rows("SELECT count(*) FROM "+table), fmt.Sprintf("[[%d]]", c.rows))
	}
}

func TestAProposedTableTakesItsFile(t *testing.T) {
	im := startImporting(t, mcptest.Postgres(t, ""), mcptest.ClientOptions{})
	checkProposals(t, im, []proposalCase{
		{"meter,uptime,runtime_s,at\n0412345678,1773360900,1773360901,2026-03-13 08:00\n", "(meter TEXT, uptime INT8, runtime_s INT8, at TIMESTAMPTZ)", 1},
		{"ts,volts\n03/13/26 08:00 AM,225.0\n", "(ts TIMESTAMPTZ, volts FLOAT8)", 1},
		{"ts,kw,\n2026-03-13 08:00,1,\n2026-03-13 09:00,2,\n2026-03-13 10:00,3,checked\n", "(ts TIMESTAMPTZ, kw INT8, column_3 TEXT)", 3},
		{"ts,kw\n2026-03-13 08:00,1\n2026-03-13 09:00,2\n2026-03-13 10:00,3,checked\n", "(ts TIMESTAMPTZ, kw INT8, column_3 TEXT)", 3},
		{"Series;Time;Value\nx{a,b,c,d};2026-03-13 08:00;1,5\nx{a,b,c,d};2026-03-13 09:00;2,5\n", `(series TEXT, "time" TIMESTAMPTZ, value FLOAT8)`, 2},
		{"Date;Time;Phase\n13/03/2026;18.00.00;N\n", "(ts TIMESTAMPTZ, phase TEXT)", 1},
		{"name,xmin,Name\nx,1,y\n", "(name TEXT, xmin_value INT8, name_2 TEXT)", 1},
	})
	doubtful := mcptest.Data[proposedTable](im.text("ts,kw\n01/02/26 08:00 AM,1\n", "d", `"dry_run":true`).OK())
	mcptest.Equal(t, doubtful.CreateTable, "CREATE TABLE d (ts TIMESTAMPTZ, kw INT8)")
	mcptest.Contains(t, doubtful.Warnings[0], "would be refused", "set date_order")
	im.path("data.csv", "nowhere.d", `"dry_run":true`).Fails("nowhere")
}

func TestKWDBAProposedTimeSeriesTakesItsFile(t *testing.T) {
	im := startImporting(t, mcptest.KWDB(t, "mcp_propose"), mcptest.ClientOptions{})
	const ts = "(ts TIMESTAMPTZ(3) NOT NULL, "
	tag := func(name string) string {
		return ") TAGS (" + name + " VARCHAR(32) NOT NULL) PRIMARY TAGS (" + name + ")"
	}
	checkProposals(t, im, []proposalCase{
		{"ts,kw\n2026-03-13 08:00,1.5\n2026-03-13 09:00,2\n", ts + "kw FLOAT8" + tag("device"), 2},
		{"时间,电表,电压,闪变\n2026-03-13 08:00,甲,229.8,1\n2026-03-13 08:00,乙,230,2\n", ts + "voltage FLOAT8, column_4 INT8" + tag("meter"), 2},
		{"#,ts,kw,kw\n1,2026-03-13 08:00,1.5,7\n2,2026-03-13 09:00,2,8\n", ts + "number INT8, kw FLOAT8, kw_2 INT8" + tag("device"), 2},
		{"ts,kw,hours,sky\n2026-03-13 08:00,1.5,1,clear\n2026-03-13 09:00,2,2,clear\n", ts + "kw FLOAT8, hours INT8, sky VARCHAR(32)" + tag("device"), 2},
		{"ts,meter,register,kwh\n2026-03-13 08:00,M1,in,1.5\n2026-03-13 08:00,M1,out,2\n",
			ts + "kwh FLOAT8) TAGS (meter VARCHAR(32) NOT NULL, register VARCHAR(32) NOT NULL) PRIMARY TAGS (meter, register)", 2},
		{"meter,ts,uptime\n0412345678,1773360900,1773360900\n", ts + "uptime INT8" + tag("meter"), 1},
		{"2026-03-13 08:00,225.0,M1\n2026-03-13 08:00,226.0,M2\n", ts + "column_2 FLOAT8" + tag("device"), 2},
		{"Meter,Date,12:00,24:00,Total\nM1,2026-03-13,1.5,2,3.5\nM2,2026-03-13,1,2,3\n", ts + "value FLOAT8" + tag("meter"), 4},
		{"Meter,2026-03-13,2026-03-14\nM1,1.5,2\nM2,1,2\n", ts + "value FLOAT8" + tag("meter"), 4},
		{"ts,kw\n2026-03-13 08:00,1.5\n2026-03-13 08:00,1.5\n2026-03-13 09:00,NAN\n", ts + "kw FLOAT8" + tag("device"), 2},
	})
	damaged := im.text("ts,kw\n2026-03-13 08:00,1\n2026-03-13 09:0#,2\n2026-03-13 10:00,3\n", "damaged", `"dry_run":true`).OK()
	mcptest.Contains(t, mcptest.Data[proposedTable](damaged).Warnings[0], "would be refused", "line 3")
	im.text("name,town\nx,y\n", "people", `"dry_run":true`).Fails("relational database")
	im.path("hill.csv", "读数", `"dry_run":true`).Fails("ASCII")
	im.path("hill.csv", "nowhere.r", `"dry_run":true`).Fails("nowhere")

	// The first rows alone do not show that "line" tells devices apart.
	var byDevice strings.Builder
	byDevice.WriteString("ts,kw,line\n")
	const perLine = 25_000
	for i := range 2 * perLine {
		fmt.Fprintf(&byDevice, "%s,%d.5,%d\n", time.Unix(1773360900+int64(i%perLine), 0).UTC().Format(time.DateTime), i%7, i/perLine)
	}
	sorted := mcptest.Data[proposedTable](im.text(byDevice.String(), "sorted", `"dry_run":true`).OK())
	mcptest.EndsWith(t, sorted.CreateTable, "PRIMARY TAGS (line)")
}
