package result

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

var awkwardPieces = []string{"a", "电", "😀", `"`, `\`, "\x00", "\xff", "\xe7", "\n", ",", "=", "{", "}", "-", "0", "9", ".", "E", ":", " "}

func awkwardText(r *rand.Rand, maxRepeats int) string {
	return strings.Repeat(pick(r, awkwardPieces)+pick(r, awkwardPieces), r.IntN(1+maxRepeats)>>r.IntN(10))
}

func TestDamagedValuesStayValidJSON(t *testing.T) {
	r, cases := rand.New(rand.NewPCG(1, 2)), loadValueCases(t)
	for range 30000 {
		c := pick(r, cases)
		from := r.IntN(len(c.wire) + 1)
		to := min(from+r.IntN(8), len(c.wire))
		wire := slices.Concat(c.wire[:from], []byte(pick(r, awkwardPieces)[r.IntN(2):]), c.wire[to:])
		got := AppendValue(nil, c.column, wire)
		if !json.Valid(got) || !utf8.Valid(got) || !utf8.Valid(AppendText(nil, c.column, wire)) {
			t.Fatalf("%s %q: %s", TypeName(c.OID), wire, got)
		}
		var text string
		if err := json.Unmarshal(AppendString(nil, wire), &text); err != nil || text != string([]rune(string(wire))) {
			t.Fatalf("%q came back as %q, %v", wire, text, err)
		}
	}
}

func TestEnvelopesAreValidAndWithinBudget(t *testing.T) {
	r, cases := rand.New(rand.NewPCG(3, 4)), loadValueCases(t)
	for range 1000 {
		cols := make([]Column, r.IntN(80)>>r.IntN(5))
		for i := range cols {
			cols[i] = pick(r, cases).column
			cols[i].Name = awkwardText(r, pick(r, []int{3, 3, 3, 200}))
		}
		budget := Budget{Rows: 1 + r.IntN(30), Bytes: 2000 + r.IntN(20000)>>r.IntN(12)}
		table := newTable(cols, pick(r, formats), budget)
		offered, kept, longest := r.IntN(30), 0, pick(r, []int{2, 50, 3000})
		for range offered {
			row := make([][]byte, len(cols))
			for i := range row {
				if row[i] = pick(r, cases).wire; r.IntN(3) == 0 {
					row[i] = []byte(awkwardText(r, longest))
				}
			}
			if table.Add(row) {
				kept++
			}
		}
		sql, notices := awkwardText(r, 5000), []string{awkwardText(r, 3000)}
		statements := slices.Repeat([]StatementResult{{Tag: awkwardText(r, 100), AffectedRows: new(r.Int64())}}, r.IntN(200))
		for _, envelope := range [][]byte{
			table.QueryResult(Query{Sent: sql, Original: sql, DefaultLimit: r.IntN(2), Notices: notices}),
			WriteResult(Write{Query: sql, AffectedRows: new(r.Int64()), Statements: statements, Rows: table, Notices: notices}),
		} {
			data := decode(t, envelope, budget.Bytes)
			shown := data.CSV + strings.Join(data.Columns, "")
			for _, row := range data.Rows {
				shown += string(row)
			}
			lost := kept < offered || len(data.Columns) < len(cols) || strings.Contains(shown, cutMark)
			if m := data.Metadata; m.RowCount != kept || kept > budget.Rows || m.Truncated != lost || lost && m.Notice == "" {
				t.Fatalf("kept %d of %d rows, lost %t: %s", kept, offered, lost, envelope)
			}
		}
	}
}
