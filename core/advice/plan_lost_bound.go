package advice

import (
	"slices"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/sqltext"
)

const lostBoundFix = "Send each period as a call of its own, or aggregate one scan with CASE WHEN."

// LostBoundNotice goes with the rows of a query whose plan LosesTimeBound.
const LostBoundNotice = "THIS RESULT MAY BE WRONG: when a query reads one time-series table twice, KWDB can ignore an aggregate's condition on time. " + lostBoundFix

// NamesATableTwice, in a query of several SELECTs, is the cheap test for the only queries whose plans need LosesTimeBound.
func NamesATableTwice(t *sqltext.Tokens) bool {
	selects, seen := 0, map[string]bool{}
	for i := range t.Len() {
		if t.Keyword(i) == "select" {
			selects++
		}
	}
	return selects > 1 && slices.ContainsFunc(t.TableNames(), func(path []string) bool {
		name := path[len(path)-1]
		twice := seen[name]
		seen[name] = true
		return twice
	})
}

// LosesTimeBound recognises a fault of KWDB 3.2.1 in the rows of an EXPLAIN. Only one scan of a table
// gets its range of time; another keeps it as a filter, which an aggregate in the engine then disregards.
func LosesTimeBound(plan [][]string) bool {
	return slices.ContainsFunc(kwdbSteps(plan), losesTimeBound)
}

var comparesTime = lazy.Regexp(`[<>=] '\d{4}-\d\d-\d\d \d\d:`)

func losesTimeBound(s *step) bool {
	return s.scansTimeSeries() && s.field("spans:toTime") == "" && comparesTime().MatchString(s.field("filter")) &&
		slices.ContainsFunc(s.pipeline(), func(above *step) bool { return above.name == "group" })
}

func (r *review) checkLostBounds() {
	for _, s := range r.scans {
		if losesTimeBound(s.step) && NamesATableTwice(r.sql.Tokens) {
			r.add(Finding{Rule: "lost-time-bound", Table: s.label, Fix: lostBoundFix,
				Evidence: "The table is read twice, and KWDB can disregard this step's filter on time, which makes the result wrong: " + s.String()})
		}
	}
}
