package tsquery

import (
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// mendTupleLookups keeps (a, b) IN (SELECT …) from holding for a row with a NULL, which KWDB matches with another NULL.
func (r *rewriter) mendTupleLookups(condition sqltext.Range) {
	for _, test := range condition.Tests() {
		left, operator, right := test.Comparison()
		members := left.Unbracketed().List()
		if operator != "in" || len(members) < 2 || !right.Unbracketed().IsQuery() {
			continue
		}
		r.edits.Replace(test, func() string {
			tests := []string{r.edits.Text(test)}
			for _, member := range members {
				tests = append(tests, "("+r.edits.Text(member)+") IS NOT NULL")
			}
			return "(" + strings.Join(tests, " AND ") + ")"
		})
	}
}
