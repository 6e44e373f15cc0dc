package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestMain(m *testing.M) { mcptest.Main(m) }

var (
	must     = mcptest.Must
	contains = mcptest.Contains
	lacks    = mcptest.Lacks
)

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	mcptest.Equal(t, got, want)
}

const threeMeters = `CREATE TABLE meters (id INT8 PRIMARY KEY, name TEXT);
	INSERT INTO meters VALUES (1, 'a-1'), (2, 'b-2'), (3, 'c-3')`

const threeMetersRows = `[[1,"a-1"],[2,"b-2"],[3,"c-3"]]`
