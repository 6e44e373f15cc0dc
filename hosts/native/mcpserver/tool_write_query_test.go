package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestWrite(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters)
	c := mcptest.Start(t, uri)
	equal(t, c.Write("UPDATE meters SET name = $1 WHERE id < $2", `"params":["x", 3]`).Text,
		`{"status":"success","type":"write_result","data":{"result_type":"write","affected_rows":2,`+
			fmt.Sprintf(`"database":%q,"host":%q,`, mcptest.Exec(t, uri, "SELECT current_database()"), mcptest.Address(t, uri))+
			`"metadata":{"query":"UPDATE meters SET name = $1 WHERE id < $2"}},"error":null}`)
	equal(t, c.Rows("SELECT name FROM meters ORDER BY id"), `[["x"],["x"],["c-3"]]`)

	many := c.Write("INSERT INTO meters SELECT generate_series(10, 5009) RETURNING id").Table()
	if many.AffectedRows != 5000 || many.Metadata.RowCount != 1000 || !many.Metadata.Truncated {
		t.Errorf("%d affected, %+v", many.AffectedRows, many.Metadata)
	}
	equal(t, c.Rows("SELECT count(*) FROM meters"), "[[5003]]")

	if text := c.Write("INSERT INTO meters VALUES (4, '" + strings.Repeat("x", 1<<20) + "')").OK().Text; len(text) > 2000 {
		t.Errorf("the echo takes %d bytes", len(text))
	}
	contains(t, c.Write("DROP TABLE IF EXISTS absent").Table().Metadata.Notice, "does not exist")
}

func TestWriteRefusals(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	for sql, cause := range map[string]string{
		"SELECT 1":                                "read-query",
		"SET timezone = 'UTC'":                    "one connection",
		"BEGIN; DELETE FROM meters":               "COMMIT",
		"BEGIN; DELETE FROM meters; ROLLBACK":     "ROLLBACK",
		"DELETE FROM meters; COPY t FROM STDIN":   "STDIN",
		"SELECT kwdb_internal.force_panic('now')": "stops the node",
	} {
		c.Write(sql).Fails("refused", cause)
	}
	c.Write("DELETE FROM meters WHERE id = $1; DELETE FROM meters", `"params":[1]`).Fails("single statement")
	c.Write("DELETE FROM meters WHERE id = 1", `"Params":[]`).Fails(`did you mean "params"`)
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)
	equal(t, c.Write("DELETE FROM meters WHERE id = 1", `"reason":"tidy"`).Table().AffectedRows, 1)
}

func TestScriptSaysWhatTookEffect(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	c.Write("INSERT INTO meters VALUES (4); INSERT INTO meters VALUES (5); INSERT INTO meters VALUES (1); INSERT INTO meters VALUES (6)").
		Fails("23505", "statement 3 of 4", "Statements 1 to 2 took effect")
	failed := c.Write("INSERT INTO meters VALUES (7); BEGIN; INSERT INTO meters VALUES (8); INSERT INTO meters VALUES (1); COMMIT").
		Fails("Statement 1 took effect", "began at statement 2 was rolled back")
	lacks(t, failed.Text, "time-series", "unknown")
	equal(t, c.Rows("SELECT id FROM meters WHERE id > 3 ORDER BY id"), "[[4],[5],[7]]")
}

func TestWritesLeaveNothingOnAConnection(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters), func(o *mcpserver.Options) { o.Database.MaxConnections = 1 })
	for _, sql := range []string{
		"SET timezone = 'Asia/Tokyo'; BEGIN; DELETE FROM meters WHERE id = 1; COMMIT",
		"SELECT set_config('timezone', 'Asia/Tokyo', false)",
		"UPDATE meters SET name = set_config('timezone', 'Asia/Tokyo', false) WHERE id = 2",
	} {
		c.Write(sql).OK()
		equal(t, c.Rows("SHOW timezone"), `[["UTC"]]`)
	}
}

func TestLostWriteIsNotSentAgain(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE SEQUENCE attempts")
	c := mcptest.Start(t, uri)
	c.Write("SELECT nextval('attempts'), pg_terminate_backend(pg_backend_pid()), pg_sleep(5)").Fails("outcome unknown")
	equal(t, c.Rows("SELECT last_value FROM attempts"), "[[1]]")
}

func TestPasswordsAreNotEchoed(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	lacks(t, c.Write("CREATE ROLE echo_test PASSWORD 'Tr0ub4dor'").OK().Text, "Tr0ub4dor")
	lacks(t, c.Write("ALTER ROLE echo_test PASSWORD Tr0ub4dor").Fails("42601").Text, "Tr0ub4dor")
	c.Write("DROP ROLE echo_test").OK()
}
