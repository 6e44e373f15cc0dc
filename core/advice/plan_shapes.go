package advice

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

func (r *review) checkCrossJoins() {
	// A planner also drops the condition of a join whose key it knows to be a constant.
	if !slices.ContainsFunc(r.selects, (*selectBlock).lacksJoinCondition) {
		return
	}
	for _, s := range r.steps {
		if len(s.children) < 2 {
			continue
		}
		sides := s.children[len(s.children)-2:]
		crosses := s.name == "cross-join" && s.field("type") == "cross" ||
			s.name == "Nested Loop" && s.field("Join Filter") == "" && !sides[1].anyAtOrBelow(r.dependsOnOuterRow)
		if !crosses || slices.ContainsFunc(sides, givesOneRow) {
			continue
		}
		r.add(Finding{Rule: "cross-join",
			Evidence: "Every row of " + r.tablesUnder(sides[0]) + " is paired with every row of " + r.tablesUnder(sides[1]) + ": " + s.String(),
			Fix:      "Unless all pairs are wanted, add the condition that relates them, as JOIN … ON. That changes the rows, so it is not in a rewrite."})
	}
}

func (b *selectBlock) lacksJoinCondition() bool {
	from := b.From
	links := 0
	for i := from.From; i < from.To; i = b.Tokens.Next(i) {
		if word := b.Tokens.Keyword(i); word == "using" || word == "natural" || word == "lateral" || word == "on" && b.Tokens.Word(i+1) != "true" {
			links++
		}
	}
	for _, condition := range b.Where.Conjuncts() {
		if left, operator, right := condition.Comparison(); operator == "=" && b.tableOfColumn(left) != nil && b.tableOfColumn(right) != nil {
			links++
		}
	}
	return links < len(b.Sources)-1
}

// dependsOnOuterRow goes by PostgreSQL's habit of qualifying only the columns of other tables in a
// scan's conditions. A function's arguments are not shown, so it may depend on anything.
func (r *review) dependsOnOuterRow(s *step) bool {
	return strings.HasPrefix(s.name, "Function Scan") || strings.Contains(s.name, "Scan") && slices.ContainsFunc(s.details, func(d detail) bool {
		return slices.ContainsFunc(r.parse(d.value).Names(), func(name sqltext.Range) bool { return len(name.Path()) > 1 })
	})
}

func givesOneRow(s *step) bool {
	spans := s.field("spans")
	isLimitedToOne := s.rows == 1 || s.field("count") == "1" || s.field("limit") == "1"
	readsOneKey := strings.HasSuffix(spans, "/#") && !strings.Contains(spans, " ") && isPoint(spans)
	isOneGroup := s.name == "group" && s.field("group by") == ""
	isOneLiteralRow := s.name == "values" && strings.HasSuffix(s.field("size"), " 1 row")
	if isLimitedToOne || readsOneKey || isOneGroup || isOneLiteralRow {
		return true
	}
	return s.name == "render" && len(s.children) == 1 && givesOneRow(s.children[0])
}

// isPoint recognises KWDB's span for one key, such as /1-/1/#.
func isPoint(span string) bool {
	start, end, _ := strings.Cut(span, "-/")
	return start+"/#" == "/"+end
}

func (r *review) tablesUnder(top *step) string {
	under := lists.Filter(r.scans, func(s scan) bool { return top.anyAtOrBelow(func(below *step) bool { return below == s.step }) })
	labels := lists.Map(under, func(s scan) string { return s.label })
	return cmp.Or(strings.Join(labels, " with "), top.name)
}

// deepOffset is the number of skipped rows from which paging by key pays.
const deepOffset = 1000

func (r *review) checkDeepOffsets() {
	for _, b := range r.selects {
		_, offset := b.Limit.Cut("offset")
		if offset.Empty() || b.Tokens.Kind(offset.From) != sqltext.Number {
			continue
		}
		skipped := b.Tokens.Text(offset.From, offset.From+1)
		if n, _ := strconv.ParseFloat(skipped, 64); n < deepOffset {
			continue
		}
		fix := "Order by a unique key, and ask for the rows after the last one seen in place of OFFSET."
		if order := b.OrderBy; !order.Empty() {
			fix = "In place of OFFSET, ask in WHERE for the rows after the last one seen in the order " + order.String() +
				". That order must be unique, or rows that tie are lost."
		}
		if table := b.onlyTable(); table != nil && table.TimeSeries {
			fix += " A timestamp is unique only within one device."
		}
		r.add(Finding{Rule: "deep-offset", Fix: fix,
			Evidence: "OFFSET " + skipped + " reads that many rows only to drop them, and each later page costs more."})
	}
}
