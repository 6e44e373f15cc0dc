package tsquery

import (
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// timeKind is the type of a time. It is zero for any other value, and for one whose type cannot be told.
type timeKind uint8

const (
	dateKind      timeKind = iota + 1
	wallClockKind          // a TIMESTAMP with no zone
	instantKind            // a TIMESTAMPTZ
)

// kindsByName has the names of the types, and of the clock's readings.
var kindsByName = map[string]timeKind{
	"date": dateKind, "current_date": dateKind,
	"timestamp": wallClockKind, "localtimestamp": wallClockKind,
	"timestamptz": instantKind, "current_timestamp": instantKind, "now": instantKind, "to_timestamp": instantKind,
}

var (
	// pickingFunctions give one of the values of their first argument.
	pickingFunctions = strings.Fields("min max first last first_row last_row lag lead first_value last_value nth_value nullif")
	// choosingFunctions give one of their arguments.
	choosingFunctions = strings.Fields("coalesce ifnull greatest least")
)

func (r *rewriter) isWallClock(block *sqltext.Select, expression sqltext.Range) bool {
	return r.kindOf(block, expression) == wallClockKind
}

func (r *rewriter) kindOf(block *sqltext.Select, expression sqltext.Range) timeKind {
	expression = expression.Unbracketed()
	kind, known := r.kinds[expression]
	if !known && !expression.Empty() {
		kind = r.inferKind(block, expression)
		r.kinds[expression] = kind
	}
	return kind
}

func (r *rewriter) inferKind(block *sqltext.Select, expression sqltext.Range) timeKind {
	if value, _, ok := atTimeZone(expression); ok {
		if r.isWallClock(block, value) {
			return instantKind
		}
		return wallClockKind
	}
	switch operation, operands := expression.Operation(); operation {
	case sqltext.Adding:
		return r.kindOfSum(block, operands)
	case sqltext.Casting:
		_, typeName := expression.Uncast()
		return kindsByName[typeName]
	case sqltext.Choosing:
		return r.commonKind(block, slices.DeleteFunc(operands, func(part sqltext.Range) bool {
			return !slices.Contains([]string{"then", "else"}, part.Tokens.Keyword(part.From-1))
		}))
	case sqltext.Bracketing:
		return r.kindOfOperand(block, expression)
	}
	return 0
}

// kindOfOperand takes a name, a constant, a call or a subquery.
func (r *rewriter) kindOfOperand(block *sqltext.Select, operand sqltext.Range) timeKind {
	name, inside := operand.WithoutWindow().Call()
	if p, ok := r.periodOf(operand); ok && p.function != "" {
		if r.isWallClock(block, p.time) {
			return wallClockKind
		}
		return instantKind
	}
	switch query := r.selectAt(operand); {
	case query != nil && len(query.Items) == 1:
		return r.outputsOfSelect(query)[0].kind
	case slices.Contains(pickingFunctions, name), name == "time_bucket_gapfill":
		return r.commonKind(block, lists.First(inside.Without("distinct").List(), 1))
	case slices.Contains(choosingFunctions, name):
		return r.commonKind(block, inside.List())
	case r.sourceOf(block, operand) != nil:
		return r.resolve(block, operand).kind
	case name != "", operand.Tokens.IsReserved(operand.From), operand.Len() == 2 && operand.Tokens.Kind(operand.From+1) == sqltext.String:
		return kindsByName[operand.Tokens.Word(operand.From)]
	}
	return 0
}

// selectAt is the SELECT with which a range begins, or nil.
func (r *rewriter) selectAt(query sqltext.Range) *sqltext.Select {
	if !query.IsQuery() {
		return nil
	}
	block, _ := lists.Find(r.reading.Selects, func(block *sqltext.Select) bool { return block.Range.From == query.From })
	return block
}

// commonKind is the type that several values take together.
func (r *rewriter) commonKind(block *sqltext.Select, values []sqltext.Range) (common timeKind) {
	for _, value := range values {
		common = max(common, r.kindOf(block, value))
	}
	return common
}

// kindOfSum follows + and - from the left. One time less another is no time, and a date plus a span has a time of day.
func (r *rewriter) kindOfSum(block *sqltext.Select, terms []sqltext.Range) (sum timeKind) {
	for _, term := range terms {
		kind := r.kindOf(block, term)
		given, _ := r.constantOf(term)
		_, notDate := time.Parse(time.DateOnly, given.text[:min(len(given.text), len(time.DateOnly))])
		isSpan := term.Has("interval") || term.Len() == 2 && term.Tokens.Kind(term.From) == sqltext.Number // as in 8h
		switch {
		case term.Tokens.Symbol(term.From-1) == '-' && (kind != 0 || notDate == nil):
			sum = 0
		case sum == dateKind && isSpan:
			sum = wallClockKind
		default:
			sum = max(sum, kind)
		}
	}
	return sum
}

// pickedFrom is the argument of a function that gives one of its values, and otherwise the expression itself.
func pickedFrom(expression sqltext.Range) sqltext.Range {
	name, inside := expression.Unbracketed().WithoutWindow().Call()
	if arguments := inside.Without("distinct").List(); slices.Contains(pickingFunctions, name) && len(arguments) > 0 {
		return arguments[0]
	}
	return expression
}

// atTimeZone takes apart value AT TIME ZONE zone and timezone(zone, value).
func atTimeZone(expression sqltext.Range) (value, zone sqltext.Range, ok bool) {
	if name, inside := expression.Call(); name == "timezone" && len(inside.List()) == 2 {
		return inside.List()[1], inside.List()[0], true
	}
	if operation, operands := expression.Operation(); operation == sqltext.Zoning {
		return operands[0], operands[1], true
	}
	return value, zone, false
}
