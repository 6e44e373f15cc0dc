package ws

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
)

func TestAWritesTargetsHaveTheirDatabases(t *testing.T) {
	for sql, want := range map[string]string{
		"DELETE FROM plant.readings WHERE meter IN (SELECT id FROM meters)": "plant.readings",
		"USE plant; UPDATE t SET n = 1; DELETE FROM t; TRUNCATE old.t":      "plant.t old.t",
		"WITH gone AS (DELETE FROM a RETURNING *) INSERT INTO b TABLE gone": "a b",
		"SELECT 1": "",
	} {
		if got := strings.Join(targetsOf(sql, sqltext.KWDB), " "); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}
