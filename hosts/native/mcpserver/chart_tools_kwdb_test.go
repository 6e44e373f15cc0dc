package mcpserver_test

import (
	"encoding/json"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBZoomGivesEachRowsOwnText(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_zoom",
		"CREATE TABLE r (ts TIMESTAMPTZ(9) NOT NULL, kw FLOAT8) TAGS (dev INT NOT NULL) PRIMARY TAGS (dev)",
		`INSERT INTO r VALUES ('2026-05-01 00:00:00+00', 1, 1), ('2026-05-01 01:00:00.000000001+00', 0.30000000000000004, 1),
			('2026-05-01 02:00:00+00', NULL, 1), ('2026-05-01 03:00:00+00', 1e-9, 1), ('2026-05-01 04:00:00+00', 5, 1)`)
	answer := mcptest.Start(t, uri).Call("zoom-chart", mcptest.SQL("SELECT ts, kw FROM r ORDER BY ts",
		`"tool":"plot-query","arguments":"{}","from":1777597200,"to":1777604400`)).OK()
	view, err := json.Marshal(answer.Meta)
	mcptest.Must(t, err)
	mcptest.Contains(t, string(view), `[[{"at":"2026-05-01T01:00:00.000000001Z","value":"0.30000000000000004"`, `}],[{"at":"2026-05-01T03:00:00Z"`)
	mcptest.Lacks(t, string(view), "T00:00:00Z", "T04:00:00Z")
}
