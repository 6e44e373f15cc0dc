package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// checkTypedParameters needs the table kept (id INT8, doc JSONB, words TEXT[], at TIMESTAMPTZ).
func checkTypedParameters(t *testing.T, c *mcptest.Client, kept string) {
	t.Helper()
	insert := "INSERT INTO " + kept + " VALUES ($1, $2, $3, $4)"
	c.Write(insert, `"params":[1, [], [], null]`).OK()
	c.Write(insert, `"params":[2, [1, 2], ["NULL", null, "", "a\\\"b, {电}"], "2026-05-01T00:30:00.123Z"]`).OK()
	equal(t, c.Rows("SELECT doc::text, words FROM "+kept+" ORDER BY id"), `[["[]",[]],["[1, 2]",["NULL",null,"","a\\\"b, {电}"]]]`)
	equal(t, c.Rows("SELECT id FROM "+kept+" WHERE doc = $1 AND id = ANY($2) AND words[1] = ANY($3)", `"params":[[1, 2], [2, 3], ["NULL"]]`), "[[2]]")
	equal(t, c.Rows("SELECT ($1::varchar[])[1], ($2::float8[])[1], $3::text", `"params":[["NULL"], [0.5], [1]]`), `[["NULL",0.5,"[1]"]]`)

	const advice = `If that is Unix milliseconds, send "2026-05-01T00:30:00.123Z". Nothing was run`
	refused := c.Write(insert, `"params":[3, null, null, 1777595400123]`)
	refused.Fails("$4 takes a timestamptz", advice)
	lacks(t, refused.Text, "unknown")
	c.Read("SELECT id FROM "+kept+" WHERE at = $1", `"params":["1777595400123"]`).Fails(advice)
	equal(t, c.Rows("SELECT count(*) FROM "+kept+" WHERE id < $1", `"params":[1777595400123]`), "[[2]]")
}

func TestParametersFitTheirTypes(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE TABLE kept (id INT8, doc JSONB, words TEXT[], at TIMESTAMPTZ);
		CREATE TYPE mood AS ENUM ('up', 'NULL'); CREATE DOMAIN document AS JSONB; CREATE DOMAIN moment AS TIMESTAMPTZ;
		CREATE DOMAIN ids AS INT8[]; CREATE TABLE own (moods mood[], doc document, ids ids, at moment)`))
	checkTypedParameters(t, c, "kept")
	equal(t, c.Rows("SELECT $1::int[], $2::int4range::text", `"params":[[[1, 2], [3, null]], "[1,2]"]`), `[[[[1,2],[3,null]],"[1,3)"]]`)
	c.Write("INSERT INTO own VALUES ($1, $2, $3)", `"params":[["up", "NULL"], [[]], [7]]`).OK()
	equal(t, c.Rows("SELECT moods::text[], doc::text, ids::int8[] FROM own WHERE moods = $1", `"params":[["up", "NULL"]]`), `[[["up","NULL"],"[[]]",[7]]]`)
	c.Write("INSERT INTO own (at) VALUES ($1)", `"params":[1777595400123]`).Fails("Unix milliseconds")
	c.Read("SELECT absent FROM own WHERE ids = $1", `"params":[[7]]`).Fails("42703")
	c.Read("SELECT $1::int[], $2::int", `"params":[[7]]`).Fails("08P01")
}

func TestParameterLimits(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	for _, depth := range []int{900, 9000} {
		deep := strings.Repeat("[", depth) + `"` + strings.Repeat("x", 3<<20) + `"` + strings.Repeat("]", depth)
		c.Read("SELECT $1::text[]", `"params":[`+deep+`]`).Fails(fmt.Sprintf("nested %d deep; the limit is 100", depth))
	}
	const limit = 65535
	var rows []string
	for n := range limit {
		rows = append(rows, fmt.Sprintf("($%d)", n+1))
	}
	sql, params := "SELECT count(*) FROM (VALUES "+strings.Join(rows, ",")+") v", `"params":[1`+strings.Repeat(",1", limit-1)
	equal(t, c.Rows(sql, params+"]"), "[[65535]]")
	c.Read(sql, params+",1]").Fails("the limit is 65535")
}

func TestKWDBParametersFitTheirTypes(t *testing.T) {
	const kept = "mcp_params_rel.kept"
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_params", "CREATE TABLE "+kept+" (id INT8, doc JSONB, words STRING[], at TIMESTAMPTZ)",
		"CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, volts FLOAT8) TAGS (dev INT NOT NULL) PRIMARY TAGS (dev)"))
	checkTypedParameters(t, c, kept)
	c.Write("UPDATE "+kept+" SET words = $1 WHERE id = 1", `"params":["{\"NULL\"}"]`).Fails("send a JSON array")
	c.Write("INSERT INTO r VALUES ($1, $2, $3)", `"params":[1777595400123, 230, 1]`).Fails(`send "2026-05-01T00:30:00.123Z"`)
	c.Write("INSERT INTO r VALUES ($1, $2, $3)", `"params":["2026-05-01T00:30:00.123Z", 230, 1]`).OK()
	equal(t, c.Rows("SELECT ts FROM r"), `[["2026-05-01T00:30:00.123Z"]]`)
}
