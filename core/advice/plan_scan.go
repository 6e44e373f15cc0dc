package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// scan is a step that reads a table.
type scan struct {
	*step
	// label names the table to the caller, even where table is nil.
	label      string
	table      *PlanTable
	timeSeries bool
	// filters are checked on what was read; they do not narrow the reading.
	filters []sqltext.Range
}

func (r *review) findScans() {
	for _, s := range r.steps {
		name := r.scannedName(s)
		if name == "" {
			continue
		}
		found := scan{step: s, label: name, table: FindTable(r.tables, name), timeSeries: s.scansTimeSeries()}
		if found.table != nil {
			found.label = found.table.sqlName()
		}
		for _, above := range s.pipeline() {
			if above != s && !slices.Contains([]string{"filter", "synchronizer", "render", "ordinality"}, above.name) {
				break
			}
			for _, d := range above.details {
				if d.field == "Filter" || d.field == "filter" || strings.HasPrefix(d.field, "tag filter") {
					found.filters = append(found.filters, r.parse(d.value).Conjuncts()...)
				}
			}
		}
		r.scans = append(r.scans, found)
	}
}

// scansTimeSeries holds in either direction: from 3.1, ORDER BY ts DESC is a "rev ts scan".
func (s *step) scansTimeSeries() bool { return strings.HasSuffix(s.name, "ts scan") }

func (r *review) scannedName(s *step) string {
	switch {
	case s.scansTimeSeries():
		return s.field("ts-table")
	case s.name == "scan", s.name == "revscan":
		name, _, _ := strings.Cut(s.field("table"), "@")
		return name
	}
	kind, target, _ := strings.Cut(s.name, " on ")
	if p := r.parse(target); strings.Contains(kind, "Seq Scan") || strings.Contains(kind, "Heap Scan") || strings.Contains(kind, " using ") {
		return p.Tokens.Name(0)
	}
	return ""
}

func (r *review) parse(text string) sqltext.Range {
	tokens := tokensOrNone(text, r.dialect)
	return tokens.Range(0, tokens.Len())
}

// readsAll reports a relational scan that no key narrows.
func (s scan) readsAll() bool {
	return s.field("spans") == "FULL SCAN" || strings.Contains(s.name, "Seq Scan")
}
