package database_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/database"
)

func TestRowsStopInsideAValueThatGrows(t *testing.T) {
	var rows database.Rows
	rows.Begin([]result.Column{{OID: 1231}, {OID: 1231}})
	gigabyte := []byte("{" + strings.Repeat("1E+2000,", 500_000) + "NULL}")
	wantsMore := rows.Add([][]byte{gigabyte, gigabyte})
	if held := len(rows.Value()) + len(rows.Values[0][1]); wantsMore || held > 32<<20 || !strings.HasSuffix(rows.Value(), "…[cut]") {
		t.Errorf("%d bytes are held, and more are wanted: %t", held, wantsMore)
	}
}
