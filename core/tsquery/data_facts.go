package tsquery

import (
	"fmt"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// ask gives one time that the engine computes from its stored statistics of at least the scan's readings. It is ""
// for NULL.
func (s *scan) ask(value string) (string, bool) {
	if s.db.Times == nil {
		return "", false
	}
	narrowing := lists.Filter(s.proved, func(c condition) bool {
		return (s.table.InKey(c.column) || s.isOnTime(c)) && !c.written.HasPlaceholder()
	})
	sql := "SELECT " + value + " FROM " + s.source.Table.String() + whereOf(narrowing)
	answer, known := s.answers[sql]
	if !known {
		answer, _ = s.db.Times(sql)
		s.answers[sql] = answer
	}
	if len(answer) != 1 {
		return "", false
	}
	return answer[0], true
}

func (s *scan) firstTimeSQL() string { return "min(" + sqltext.QuoteName(s.table.TimeColumn()) + ")" }

// daysSuitEngine reports that the zone has had one offset of whole hours since the first reading in question.
func (s *scan) daysSuitEngine() bool {
	if from, _ := spanOf(s.proved); s.zone.suitsEngine(from) {
		return true
	}
	// Many zones changed their clocks for the last time decades ago.
	if !s.zone.suitsEngine(lastChange.AddDate(-1, 0, 0)) {
		return false
	}
	first, ok := s.ask(s.firstTimeSQL())
	at, err := time.Parse(time.RFC3339Nano, first)
	return ok && (first == "" || err == nil && s.zone.suitsEngine(at))
}

// canBeSummedExactly is false if a sum of the column may outgrow 64 bits, where the engine goes on with a float.
func (s *scan) canBeSummedExactly(column schema.Column) bool {
	if column.ValueType().Name != "int8" {
		return true
	}
	largestSum := fmt.Sprintf("greatest(max(%[1]s)::FLOAT8, -min(%[1]s)::FLOAT8) * count(%[1]s)::FLOAT8", sqltext.QuoteName(column.Name))
	ifTooLarge, ok := s.ask("CASE WHEN " + largestSum + " > 9e18 THEN " + s.firstTimeSQL() + " END")
	return ok && ifTooLarge == ""
}
