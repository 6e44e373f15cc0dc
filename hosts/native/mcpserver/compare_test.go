package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestEachComparedReadTakesItsOwnParameters(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, "CREATE TABLE t (n int8); INSERT INTO t SELECT generate_series(1, 9)"))
	call := func(condition, other string) mcptest.Answer {
		const from = "SELECT n FROM t WHERE "
		return c.Call("explain-query", mcptest.SQL(from+condition, `"compare":"`+from+other+`"`, `"params":[3,4]`))
	}
	for _, pair := range [][2]string{{"n <= 3", "n <= $1"}, {"n <= $1", "n < $2"}, {"n < $2 AND n <= $1", "n < 4"}} {
		for _, answer := range []mcptest.Answer{call(pair[0], pair[1]), call(pair[1], pair[0])} {
			if got := mcptest.Data[explained](answer).Comparison; !got.SameRows || got.SQL.RowCount != 3 {
				t.Errorf("%q: %+v", pair, got)
			}
		}
	}
	call("n < $1", "n < $3").Fails("compare: params has no value for $3")
	call("n < $3", "n < $1").Fails("params has no value for $3")
}
