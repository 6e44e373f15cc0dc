package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// spoiltAggregatesNotice goes with a plan that spoilsAggregates, on a version without release.SoundAverages.
const spoiltAggregatesNotice = "THIS RESULT MAY BE WRONG: when it groups by primary tags, this version of KWDB can give wrong values for " +
	"the aggregates that follow avg(). Put avg() last, or write sum(x) / count(x)."

// averagesGroups reports whether the text calls avg and has a GROUP BY.
func averagesGroups(t *sqltext.Tokens) bool {
	for i := range t.Len() {
		if t.Words(i, "group", "by") {
			return t.Range(0, t.Len()).Calls(func(function string) bool { return function == "avg" })
		}
	}
	return false
}

// spoilsAggregates recognises a fault of KWDB 2.2 in the rows of an EXPLAIN: groups that are computed
// from stored statistics, with another aggregate after avg.
func spoilsAggregates(plan [][]string) bool {
	return slices.ContainsFunc(kwdbSteps(plan), func(s *step) bool {
		aggregates := slices.DeleteFunc(slices.Clone(s.details), func(d detail) bool { return !strings.HasPrefix(d.field, "aggregate ") })
		average := slices.IndexFunc(aggregates, func(d detail) bool { return strings.HasPrefix(d.value, "avg(") })
		return s.field("group by") != "" && average >= 0 && average < len(aggregates)-1 &&
			s.anyAtOrBelow(func(below *step) bool { return below.field("use statistic") == "true" })
	})
}
