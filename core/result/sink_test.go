package result_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
)

func TestRowsStopInsideAValueThatGrows(t *testing.T) {
	var rows result.Rows
	rows.Begin([]result.Column{{OID: 1231}, {OID: 1231}})
	gigabyte := []byte("{" + strings.Repeat("1E+2000,", 500_000) + "NULL}")
	wantsMore := rows.Add([][]byte{gigabyte, gigabyte})
	if held := len(rows.Value()) + len(rows.Values[0][1]); wantsMore || held > 32<<20 || !strings.HasSuffix(rows.Value(), "…[cut]") {
		t.Errorf("%d bytes are held, and more are wanted: %t", held, wantsMore)
	}
}

func TestEachRowGivesTextAndNoRowTwice(t *testing.T) {
	columns := []result.Column{{OID: 700, Binary: true}}
	for _, forgets := range []bool{false, true} {
		var taken []string
		sink := result.EachRow{Take: func(row [][]byte) error { taken = append(taken, string(row[0])); return nil }}
		wantErr := result.ErrConnectionLost
		if forgets {
			sink.Start, wantErr = func([]result.Column) { taken = nil }, nil
		}
		for range 2 {
			sink.Begin(columns)
			sink.Add([][]byte{{0x3f, 0xc0, 0, 0}})
		}
		if !slices.Equal(taken, []string{"1.5"}) || !errors.Is(sink.Err, wantErr) {
			t.Errorf("with Start %t: took %q and ended in %v, want 1.5 once and %v", forgets, taken, sink.Err, wantErr)
		}
	}
}
