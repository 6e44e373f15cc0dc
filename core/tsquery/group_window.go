package tsquery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// groupWindow is one of KWDB's windows in a GROUP BY, such as SESSION_WINDOW. It cannot stand behind the fence, so
// outside its proved shape it is spelt out in standard SQL.
type groupWindow struct {
	*scan
	call
	// tags are the other keys of the GROUP BY.
	tags []string
}

var groupWindowNames = []string{"time_window", "count_window", "session_window", "state_window", "event_window"}

func (s *scan) groupWindow() (*groupWindow, bool) {
	window, ok := lists.Find(callsIn(s.block.GroupBy), func(c call) bool { return slices.Contains(groupWindowNames, c.name) })
	return &groupWindow{scan: s, call: window}, ok
}

// isProved accepts sessions of each device, under proved conditions and with proved aggregates.
func (w *groupWindow) isProved() bool {
	isProvedOutput := func(item sqltext.Item) bool {
		name, arguments := item.Value.Call()
		_, isAggregate := w.provedAggregate(call{item.Value, name, arguments})
		column, isColumn := w.column(item.Value)
		return isAggregate || isColumn && w.table.InKey(column)
	}
	keys := w.groupKeys()
	groupsByDevice := len(keys) == len(w.table.PrimaryKey)+1 && !slices.ContainsFunc(w.table.PrimaryKey, func(tag string) bool {
		return !slices.ContainsFunc(keys, func(key sqltext.Range) bool { return key.LastName() == tag })
	})
	// KWDB keeps IS FALSE from the engine, and then refuses the window.
	testsBoolean := slices.ContainsFunc(w.proved, func(c condition) bool { return c.column.Family() == sqltype.Boolean })
	return w.name == "session_window" && !testsBoolean && groupsByDevice && w.isOnlySource() && len(w.scans) == 1 && len(w.unproved) == 0 &&
		w.block.Having.Empty() && !w.block.Distinct && !w.block.Combined && w.block.Limit.Empty() &&
		!slices.ContainsFunc(w.block.Items, func(item sqltext.Item) bool { return !isProvedOutput(item) })
}

func (w *groupWindow) spellOut() error {
	function := strings.ToUpper(w.name)
	if !w.isOnlySource() {
		return Refusal(function + " works on one time-series table alone. Put it in a subquery, and join that")
	}
	if where := w.block.Where; !where.Empty() && where.From != w.block.From.To+1 { // the two are replaced as one range
		return Refusal("the WHERE must come directly after the FROM")
	}
	for _, key := range w.groupKeys() {
		if column, ok := w.column(key); ok {
			w.tags = append(w.tags, column.Name)
		} else if key != w.Range {
			return Refusal("beside " + function + ", a GROUP BY takes only columns, and not " + quoted(key))
		}
	}
	steps, ok := w.steps(w.arguments.List())
	if !ok {
		return Refusal(quoted(w.Range) + " does not have the arguments that it needs; search-guides shows an example of each window")
	}
	if steps != nil {
		w.numberReadings(steps)
	}
	return nil
}

// mark stands in a step for the value that the step before gave the reading.
const mark = "\x00"

// steps end with the window to which a reading belongs, or NULL for none.
func (w *groupWindow) steps(arguments []sqltext.Range) (steps []string, ok bool) {
	clock := sqltext.QuoteName(w.table.TimeColumn())
	texts := lists.Map(arguments, func(argument sqltext.Range) string { return "(" + w.edits.Text(argument) + ")" })
	over := func(moreKeys ...string) string {
		keys := slices.DeleteFunc(append([]string{schema.QuotedList(w.tags)}, moreKeys...), func(key string) bool { return key == "" })
		return " OVER (" + prefixed("PARTITION BY ", strings.Join(keys, ", "), "") + " ORDER BY " + clock + ")"
	}
	oneIf := func(test string) string { return "CASE WHEN " + test + " THEN 1 ELSE 0 END" }
	place, beginnings := "row_number()"+over()+" - 1", "nullif(sum_int("+mark+")"+over()+", 0)"
	switch form := fmt.Sprint(w.name, len(arguments)); form {
	case "count_window1":
		return []string{"(" + place + ") // " + texts[0]}, true
	case "count_window2":
		return []string{place, fmt.Sprintf("generate_series(%[1]s - %[1]s %% %[3]s, greatest(0, %[1]s - %[2]s + 1), -%[3]s)", mark, texts[0], texts[1])}, true
	case "session_window2":
		return []string{"1 - " + oneIf(clock+" - lag("+clock+")"+over()+" <= "+texts[1]+"::INTERVAL"), beginnings}, true
	case "state_window1": // a NULL is no change of state
		isNull := texts[0] + " IS NULL"
		return []string{oneIf("NOT " + isNull + " AND " + texts[0] + " IS DISTINCT FROM lag(" + texts[0] + ")" + over(isNull)), beginnings}, true
	case "event_window2": // each reading that closes ends a stretch, whose window begins at its first reading that opens
		stretch := "sum_int(" + oneIf(texts[1]) + ")" + over() + " - " + oneIf(texts[1])
		return []string{stretch, "CASE WHEN sum_int(" + oneIf(texts[0]) + ")" + over(mark) + " > 0 THEN " + mark + " END"}, true
	case "time_window2", "time_window3":
		return w.timeSteps(arguments)
	}
	return nil, false
}

// timeSteps has none for windows that do not slide: those are buckets.
func (w *groupWindow) timeSteps(arguments []sqltext.Range) (steps []string, ok bool) {
	clock, width, slide := arguments[0].String(), arguments[1], arguments[len(arguments)-1]
	size, stride := w.sizeOf(width), w.sizeOf(slide)
	start, length := "time_bucket("+clock+", "+slide.String()+")", width.String()+"::INTERVAL"
	shifted := func(instant, by string) string {
		if size.length%day == 0 && stride.length%day == 0 {
			return "(" + instant + " + " + by + ")"
		}
		return shiftedInUTC(instant, "+ "+by)
	}
	if len(arguments) == 3 {
		if stride.length == 0 || size.length < stride.length {
			return nil, false
		}
		earlier := shifted(start, fmt.Sprintf("generate_series(%d, 0) * %s::INTERVAL", -int64((size.length-1)/stride.length), slide))
		steps, start = []string{earlier, "CASE WHEN " + shifted(mark, length) + " > " + clock + " THEN " + mark + " END"}, w.windowColumn()
	} else {
		w.edits.Set(w.Range, start)
	}
	end := shifted(start, length)
	if len(arguments) == 2 && size.length > 2*time.Hour && size.length%day != 0 { // the clocks may change within it
		end = "time_bucket(" + start + " + " + length + " * 1.5, " + width.String() + ")"
	}
	// Under TIME_WINDOW, the first and last time are the window's own.
	for _, c := range callsOf(w.block) {
		if c.name == "first" && w.namesTime(c.arguments) {
			w.edits.Set(c.Range, start)
		} else if c.name == "last" && w.namesTime(c.arguments) {
			w.edits.Set(c.Range, end)
		}
	}
	return steps, true
}

func (w *groupWindow) windowColumn() string { return sqltext.QuoteName(w.unusedName("window_id")) }

// numberReadings puts a subquery for each step between the table and the SELECT.
func (w *groupWindow) numberReadings(steps []string) {
	columns, alias := schema.QuotedList(w.neededColumns()), sqltext.QuoteName(w.source.Alias)
	from := w.block.From
	if !w.block.Where.Empty() {
		from.To = w.block.Where.To
	}
	name := w.windowColumn()
	w.edits.Replace(from, func() string {
		rows := w.edits.Text(from)
		for _, step := range steps {
			rows = "(SELECT " + columns + ", " + strings.ReplaceAll(step, mark, name) + " AS " + name + " FROM " + rows + ") AS " + alias
		}
		return rows + " WHERE " + name + " IS NOT NULL"
	})
	w.edits.Set(w.Range, name)
}
