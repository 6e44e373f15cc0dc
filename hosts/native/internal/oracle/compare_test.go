package oracle

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// cells reads rows such as "a,1 b,NULL".
func cells(text string) [][]cell {
	return mapped(strings.Fields(text), func(row string) []cell {
		return mapped(strings.Split(row, ","), func(text string) cell { return cell{text: text, isNull: text == null} })
	})
}

func TestPlantedWrongRowsAreFound(t *testing.T) {
	columns := []pgconn.FieldDescription{{Name: "site", DataTypeOID: pgtype.TextOID}, {Name: "n", DataTypeOID: pgtype.Int4OID}}
	unordered := truth{columns, cells("a,1 b,2 c,2 c,2 d,3")}
	ordered := truth{append(columns, columns[1]), cells("a,1,1 b,2,2 c,2,2 c,2,2 d,3,3")}
	all, byN := statement{limit: noLimit}, statement{limit: noLimit, sortKeys: 1}
	for _, c := range []struct {
		name        string
		s           statement
		rowCap      int
		got         string
		isTruncated bool
		fault       string
	}{
		{"any order", all, 20, "d,3 c,2 a,1 c,2 b,2", false, ""},
		{"a missing row", all, 20, "a,1 b,2 c,2 d,3", false, "4 rows, not 5"},
		{"an invented row", all, 20, "a,1 b,2 c,2 c,2 d,3 e,NULL", false, "6 rows, not 5"},
		{"another row twice", all, 20, "a,1 b,2 b,2 c,2 d,3", false, "row 3"},
		{"a changed value", all, 20, "a,1 b,2 c,2 c,2 d,4", false, "row 5"},
		{"a lost value", all, 20, "a,NULL b,2 c,2 c,2 d,3", false, "row 1"},
		{"a false sign of more", all, 5, "a,1 b,2 c,2 c,2 d,3", true, "truncated is true"},
		{"any two, cut", all, 2, "d,3 b,2", true, ""},
		{"cut with no sign", all, 2, "a,1 b,2", false, "truncated is false"},
		{"cut, with a row twice", all, 2, "a,1 a,1", true, "row 2"},
		{"ties in any order", byN, 20, "a,1 c,2 b,2 c,2 d,3", false, ""},
		{"out of order", byN, 20, "a,1 b,2 c,2 d,3 c,2", false, "row 4"},
		{"cut among ties", byN, 2, "a,1 c,2", true, ""},
		{"cut at the wrong end", byN, 2, "c,2 d,3", true, "row 1"},
		{"a page among ties", statement{sortKeys: 1, limit: 2, offset: 3}, 1, "b,2 d,3", false, ""},
		{"an ignored offset", statement{sortKeys: 1, limit: 2, offset: 3}, 20, "a,1 b,2", false, "row 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := unordered
			if c.s.sortKeys > 0 {
				want = ordered
			}
			found := fault(c.s, answer{types: []string{"text", "int4"}, rows: cells(c.got), isTruncated: c.isTruncated}, want, c.rowCap)
			mcptest.Equal(t, found == "", c.fault == "")
			mcptest.Contains(t, found, c.fault)
		})
	}
}

func TestValuesMayDifferOnlyInPrint(t *testing.T) {
	for _, c := range []struct {
		oid           uint32
		isApproximate bool
		got, want     string
		isRight       bool
	}{
		{pgtype.Int8OID, false, "9007199254740992", "9007199254740993", false},
		{pgtype.NumericOID, true, "18014398509481984", "18014398509481986", false},
		{pgtype.NumericOID, false, "1E+3", "1000", true},
		{pgtype.NumericOID, false, "0.33333333333333333333", "0.3333333333333333", true},
		{pgtype.Float4OID, false, "0", "1.1920929e-07", false},
		{pgtype.Float4OID, false, "1.1920928955078125e-7", "1.1920929e-07", true},
		{pgtype.Float8OID, true, "0", "1.1920928955078125e-07", false},
		{pgtype.Float8OID, true, "228.4000000001", "228.4", true},
		{pgtype.Float8OID, true, "228.4001", "228.4", false},
		{pgtype.Float8OID, false, "1710054000", "1710054000.001", false},
		{pgtype.Float8OID, true, "NaN", "1", false},
		{pgtype.BoolOID, false, "true", "t", true},
		{pgtype.BoolOID, false, "false", "t", false},
		{pgtype.TextOID, false, "Fault", "fault", false},
		{pgtype.TimestamptzOID, false, "2024-03-10T07:00:00Z", "2024-03-10T15:00:00+08", true},
		{pgtype.TimestamptzOID, false, "2024-11-03T01:00:00-04:00", "2024-11-03T01:00:00-05", false},
		{pgtype.TimestamptzOID, false, "2024-03-10T07:00:00", "2024-03-10T07:00:00+00", false},
		{pgtype.TimestamptzOID, false, "2024-03-10T07:00:00Z", "2024-03-10T07:00:00.000001+00", false},
		{pgtype.DateOID, false, "2024-03-09", "2024-03-10", false},
	} {
		want := truth{[]pgconn.FieldDescription{{DataTypeOID: c.oid}}, cells(c.want)}
		found := fault(statement{limit: noLimit, isApproximate: c.isApproximate}, answer{types: []string{""}, rows: cells(c.got)}, want, 20)
		if (found == "") != c.isRight {
			t.Errorf("%s for %s: %q", c.got, c.want, found)
		}
	}
}

func TestAStarsColumnsAreMatchedByName(t *testing.T) {
	columns := mapped([]string{"dev", "v", "dev"}, func(name string) pgconn.FieldDescription {
		return pgconn.FieldDescription{Name: name, DataTypeOID: pgtype.Int4OID}
	})
	faultWith := func(names ...string) string {
		got := answer{columns: names, types: make([]string, 3), rows: cells("7,1,2")}
		return fault(statement{limit: noLimit, hasStar: true}, got, truth{columns, cells("1,7,2")}, 20)
	}
	mcptest.Equal(t, faultWith("v", "dev", "dev_2"), "")
	mcptest.Contains(t, faultWith("dev", "v", "dev_2"), "row 1")
	mcptest.Contains(t, faultWith("v", "dev", "ordinality"), "there is no column dev")
}

func TestChangedColumnNamesAreFound(t *testing.T) {
	want := []string{"dev", "avg", "avg"}
	mcptest.Equal(t, namesFault([]string{"dev", "avg", "avg_2"}, want), "")
	for _, got := range [][]string{{"avg", "dev", "avg_2"}, {"dev_2", "avg", "avg_2"}, {"dev", "avg", "sum"}, {"dev", "avg"}} {
		mcptest.Contains(t, namesFault(got, want), "the columns are")
	}
}
