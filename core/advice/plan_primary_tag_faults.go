package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

const tagListsFix = "Put the conditions on tags into brackets with IS TRUE, as in (a IN (1, 2) AND b IN (3, 4)) IS TRUE."

// tagListsNotice goes with the rows of a query whose plan misreadsTagLists.
const tagListsNotice = "THIS RESULT MAY BE WRONG: given several lists of primary tags, KWDB can miss or repeat devices. " + tagListsFix

// splitTotalNotice goes with a plan that splitsATotal, on a version without release.WholeTotals.
const splitTotalNotice = "THIS RESULT MAY BE WRONG: for one device of a table with several primary tags, this version of KWDB can give " +
	"an aggregate a second row of 0 or NULL, before or after the true one. GROUP BY the primary tags."

// HasSeveralLists is the cheap test for the only text whose plan needs planMisreadsTagLists.
func HasSeveralLists(t *sqltext.Tokens) bool {
	lists := 0
	for i := range t.Len() {
		if word := t.Keyword(i); word == "in" || word == "any" || word == "some" {
			lists++
		}
	}
	return lists > 1
}

// planMisreadsTagLists recognises a fault of KWDB in the rows of an EXPLAIN. When it looks devices up by their
// primary tags, it pairs the lists of different tags by position, and joins two lists of one tag into one.
func planMisreadsTagLists(plan [][]string) bool {
	return slices.ContainsFunc(kwdbSteps(plan), misreadsTagLists)
}

func misreadsTagLists(s *step) bool {
	lists := slices.DeleteFunc(s.primaryTagFilters(), func(filter string) bool { return !strings.Contains(filter, " IN (") })
	return len(lists) > 1
}

func (s *step) primaryTagFilters() (filters []string) {
	for _, d := range s.details {
		if strings.HasPrefix(d.field, "ptag filter") {
			filters = append(filters, d.value)
		}
	}
	return filters
}

func (r *review) checkTagLists() {
	for _, s := range r.scans {
		if misreadsTagLists(s.step) {
			r.add(Finding{Rule: "misread-tag-lists", Table: s.label, Fix: tagListsFix,
				Evidence: "KWDB can miss or repeat devices when it looks up several lists, which makes the result wrong: " + s.String()})
		}
	}
}

// mayTotalOneDevice is the cheap test for the only text whose plan needs splitsATotal: a call, and an AND.
func mayTotalOneDevice(t *sqltext.Tokens) bool {
	for i := range t.Len() {
		if t.Keyword(i) == "and" {
			return t.Range(0, t.Len()).Calls(func(function string) bool { return function != "" })
		}
	}
	return false
}

// splitsATotal recognises a fault of KWDB 2.2 in the rows of an EXPLAIN. It may start a thread for each
// primary tag, and leaves out the step that would merge their rows into one.
func splitsATotal(plan [][]string) bool {
	looksUpSeveralTags := func(s *step) bool { return s.field("use statistic") == "true" && len(s.primaryTagFilters()) > 1 }
	return slices.ContainsFunc(kwdbSteps(plan), func(s *step) bool {
		return s.field("pruneFinalAgg") == "true" && slices.Contains(s.details, detail{field: "scalar"}) && s.anyAtOrBelow(looksUpSeveralTags)
	})
}
