package sqltext

import (
	"slices"
	"strings"
)

// durationUnits make a length of time of the integer before them on KWDB, across spaces too.
var durationUnits = strings.Fields("ns us ms s m h d w mon y nanosecond microsecond millisecond second minute hour day week month year")

// IsSpacedDuration reports an integer at i that KWDB joins with a unit which stands apart, as in 4 d.
func (t *Tokens) IsSpacedDuration(i int) bool {
	if t.dialect != KWDB || t.Kind(i) != Number || !slices.Contains(durationUnits, t.Word(i+1)) {
		return false
	}
	_, end := t.Span(i)
	start, _ := t.Span(i + 1)
	return start > end && !strings.ContainsAny(t.Text(i, i+1), ".eE")
}

// Outputs lists the items of every select list, at any depth.
func (t *Tokens) Outputs() (items []Range) {
	for i := range t.Len() {
		if t.Keyword(i) != "select" {
			continue
		}
		end := i + 1
		for end < t.Len() && !t.endsOutputs(end) {
			end = t.Next(end)
		}
		items = append(items, t.Range(i+1, end).List()...)
	}
	return items
}

func (t *Tokens) endsOutputs(i int) bool {
	switch t.Keyword(i) {
	case "from":
		return t.Keyword(i-1) != "distinct" // IS DISTINCT FROM
	case "select", "where", "union", "intersect", "except", "limit":
		return true
	}
	return t.Symbol(i) == ')' || t.Symbol(i) == ']' || t.Symbol(i) == ';' || t.Word(i+1) == "by"
}
