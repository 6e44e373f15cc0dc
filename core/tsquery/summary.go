package tsquery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// summary is a proved aggregate query that holds all that a SELECT needs of a table: partial aggregates, for
// each device and each bucket of time. It is far shorter than the readings, and the engine has most of it stored.
type summary struct {
	*scan
	aggregates []aggregate
	tags       []string
	// grain is the length of its buckets, or 0 if the SELECT looks at the time only in aggregates.
	grain time.Duration

	outputs, names []string
}

// summarise puts a summary in the table's place, and has the SELECT's aggregates combine its parts. It reports
// false, and changes nothing, if the SELECT can tell single readings apart.
func (s *scan) summarise() bool {
	m := &summary{scan: s}
	if s.usesEveryColumn() || s.source.Optional || !s.canAggregateInEngine() || !m.readCalls() || !m.readColumns() {
		return false
	}
	s.method = max(s.method, Summarised)
	var keys []string
	if m.grain > 0 {
		keys = append(keys, m.add("time_bucket("+sqltext.QuoteName(s.table.TimeColumn())+", "+widthLiteral(span{length: m.grain})+")", s.table.TimeColumn()))
	}
	for _, column := range s.table.Columns {
		switch name := sqltext.QuoteName(column.Name); {
		case len(m.tags) > 0 && s.table.InKey(column): // the stored statistics are by device
			keys = append(keys, m.add(name, column.Name))
		case slices.Contains(m.tags, column.Name):
			m.add("last_row("+name+")", column.Name)
		}
	}
	for _, a := range m.aggregates {
		s.edits.Set(a.Range, m.combined(a))
	}
	if len(m.outputs) == len(keys) {
		m.part("count", "")
	}
	query := "SELECT " + strings.Join(m.outputs, ", ") + s.provedFrom() + prefixed(" GROUP BY ", strings.Join(keys, ", "), "") + hasReadings
	s.replaceTable(s.fencedGroups(query, m.names))
	return true
}

// add gives the summary an output, and returns its expression.
func (m *summary) add(expression, name string) string {
	output := expression
	if alias := sqltext.QuoteName(name); alias != expression {
		output += " AS " + alias
	}
	m.outputs, m.names = append(m.outputs, output), append(m.names, name)
	return expression
}

// part is the name of a partial aggregate, which is added if it is new. With no column, it is count(*).
func (m *summary) part(function, column string) string {
	argument, name := sqltext.QuoteName(column), function+"_"+column
	if column == "" {
		argument, name = "*", "readings"
	}
	expression := function + "(" + argument + ")"
	i := slices.IndexFunc(m.outputs, func(output string) bool { return strings.HasPrefix(output, expression+" AS ") })
	if i < 0 {
		for i, name = len(m.outputs), m.unusedName(name); slices.Contains(m.names, name); {
			name = m.unusedName(name + "_")
		}
		m.add(expression, name)
	}
	return nameIn(m.block, m.source, m.names[i])
}

// combined is an aggregate over the readings, written as one over the summary. It keeps its type.
func (m *summary) combined(a aggregate) string {
	name := a.column.Name
	switch a.name {
	case "count":
		return "coalesce(sum_int(" + m.part("count", name) + "), 0)"
	case "avg":
		count := "sum(" + m.part("count", name) + ")"
		if a.column.Family().IsFraction() {
			count = "sum_int(" + m.part("count", name) + ")::FLOAT8"
		}
		return "(sum(" + m.part("sum", name) + ") / " + count + ")"
	case "first", "last":
		return m.ordered(a.name, m.part(a.name, name), m.part(a.name+"ts", name))
	case "first_row":
		return m.ordered(a.name, m.part(a.name, name), m.part("min", m.table.TimeColumn()))
	case "last_row":
		return m.ordered(a.name, m.part(a.name, name), m.part("max", m.table.TimeColumn()))
	case "firstts", "first_row_ts":
		return "min(" + m.part(a.name, name) + ")"
	case "lastts", "last_row_ts":
		return "max(" + m.part(a.name, name) + ")"
	}
	return a.name + "(" + m.part(a.name, name) + ")"
}

// readCalls reports that the SELECT would give the same if many readings were one: it groups them, and each
// aggregate can be made from parts or is blind to repeats.
func (m *summary) readCalls() bool {
	block := m.block
	isGrouped, hasWindow := !block.GroupBy.Empty(), false
	for _, c := range callsOf(block) {
		a, isProved := m.provedAggregate(c)
		if c.name == "count" && c.arguments.String() == "1" && !c.isWindow() && !c.isFiltered() {
			a, isProved = aggregate{call: c}, true
		}
		ignoresRepeats := c.name == "min" || c.name == "max" || c.arguments.Begins("distinct")
		switch {
		case isProved:
			m.aggregates, isGrouped = append(m.aggregates, a), true
		case c.isAggregate() && ignoresRepeats:
			isGrouped = true
		case c.isWindow():
			hasWindow = true
		case !c.looksAtOneRow():
			m.tip("The engine is not trusted with " + quoted(c.Range) + ": it takes count, sum, avg, min, max, first and last of a bare column.")
			return false
		}
	}
	dropsRepeats := block.Distinct || block.Place == sqltext.InMembership && block.Limit.Empty() && !block.Combined
	// Two tables cannot both be summarised: each part would have to count as often as the other table has rows.
	isSecond := len(m.scansOf[block]) > 1
	return !isSecond && block.DistinctOn.Empty() && (isGrouped || dropsRepeats && !hasWindow) && !m.picksExtremeRow()
}

// picksExtremeRow reports KWDB's min() or max() beside a column that is not grouped, which then comes from that row.
func (m *summary) picksExtremeRow() bool {
	if len(m.aggregates) == 0 || slices.ContainsFunc(m.aggregates, func(a aggregate) bool { return a.name != "min" && a.name != "max" }) {
		return false
	}
	keys := m.groupKeys()
	return slices.ContainsFunc(m.block.Items, func(item sqltext.Item) bool {
		return !slices.ContainsFunc(keys, item.Value.SameAs) && slices.ContainsFunc(item.Value.Names(), func(name sqltext.Range) bool {
			isKey := slices.ContainsFunc(keys, func(key sqltext.Range) bool { return key.LastName() == name.LastName() })
			return m.sourceOf(m.block, name) != nil && !isKey && !m.isAggregated(name)
		})
	})
}

func (m *summary) isAggregated(name sqltext.Range) bool {
	return slices.ContainsFunc(m.aggregates, func(a aggregate) bool { return a.Holds(name) })
}

// readColumns reports that, outside its aggregates, the SELECT looks only at tags and at periods of time.
func (m *summary) readColumns() bool {
	periods, exact := m.periodsOfSelect(m.block), m.exact()
	var lengths []time.Duration
	for _, name := range m.namesThatMayMeanColumns() {
		column, ok := m.mayMean(name)
		isMoved := slices.ContainsFunc(exact, func(c condition) bool { return c.written.Holds(name) })
		p, isInPeriod := lists.Find(periods, func(p period) bool { return p.time.Unbracketed() == name && p.span != span{} })
		switch {
		case !ok || isMoved || m.isAggregated(name):
		case column.Tag:
			m.tags = append(m.tags, column.Name)
		case m.isTime(column) && isInPeriod:
			lengths = append(lengths, cmp.Or(p.length, day))
		default:
			return false
		}
	}
	return len(lengths) == 0 || m.chooseGrain(lengths)
}

// chooseGrain finds buckets that the engine cuts rightly, and of which every period is made. A bucket costs the
// engine as much as ten readings cost behind the fence, so it must be no finer than the SELECT's own.
func (m *summary) chooseGrain(lengths []time.Duration) bool {
	m.grain = day
	for _, length := range lengths {
		m.grain = gcd(m.grain, length)
	}
	if m.grain < min(day, slices.Min(lengths)) || m.grain%time.Second != 0 {
		return false
	}
	if m.misreadsTimesOfReadings() && slices.ContainsFunc(m.aggregates, func(a aggregate) bool { return a.name == "first" || a.name == "last" }) {
		return false // their parts are put in order by firstts() and lastts()
	}
	if m.engineCanCut(m.grain) {
		return true
	}
	m.tip("On this version and in the time zone " + m.zone.String() + ", the engine cannot cut periods of this length.")
	return false
}

// namesThatMayMeanColumns are the names in the SELECT, and in its subqueries, that no nearer thing has taken.
func (m *summary) namesThatMayMeanColumns() (names []sqltext.Range) {
	for _, block := range m.selectsWithin(m.block.Range) {
		parts := expressions(block)
		if block == m.block {
			parts = append(slices.DeleteFunc(parts, func(part sqltext.Range) bool { return part == block.OrderBy }), m.sortKeysOfInputs()...)
		}
		for _, part := range parts {
			names = append(names, slices.DeleteFunc(part.Names(), func(name sqltext.Range) bool {
				return block != m.block && m.sourceOf(block, name) != nil
			})...)
		}
	}
	return names
}

// sortKeysOfInputs leaves out the keys of ORDER BY that are the name of an output.
func (m *summary) sortKeysOfInputs() []sqltext.Range {
	return slices.DeleteFunc(m.block.OrderBy.List(), func(key sqltext.Range) bool {
		return key.SortKey().Len() == 1 && outputMeant(m.block, key.SortKey()) != nil
	})
}
