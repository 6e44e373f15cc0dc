package tsquery

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
)

// sendsAsProved reports that the whole statement has one of the two proved shapes, and makes the small changes that it needs:
//
//	SELECT columns FROM t WHERE proved conditions ORDER BY columns LIMIT n
//	SELECT keys, aggregates FROM t WHERE proved conditions GROUP BY keys ORDER BY outputs LIMIT n
//
// The keys are all of the primary tags or none, and perhaps one time_bucket.
func (r *rewriter) sendsAsProved() bool {
	if len(r.scans) != 1 || !r.scans[0].isAlone() {
		return false
	}
	s, block := r.scans[0], r.scans[0].block
	s.readConditions()
	hasOtherClauses := block.Distinct || !block.DistinctOn.Empty() || !block.Having.Empty() || !block.Window.Empty() || !block.Fill.Empty()
	if hasOtherClauses || !s.hasOnlyProvedConditions() || !s.hasPlainLimit() || !s.listsReadings() && !s.hasProvedGroups() {
		return false
	}
	s.rewordConditions()
	for _, p := range r.periodsOfSelect(block) {
		r.tidyWidth(p)
	}
	// Without this, KWDB makes up a group for a device that has no reading in the range, and applies a LIMIT to the wrong buckets.
	hasBucket := slices.ContainsFunc(s.groupKeys(), func(key sqltext.Range) bool { return key.Path() == nil })
	if !block.GroupBy.Empty() && (!hasBucket || !block.Limit.Empty()) {
		r.edits.Append(block.GroupBy, hasReadings)
	}
	return true
}

const hasReadings = " HAVING count(*) > 0"

// hasOnlyProvedConditions allows a bound such as now() - 1h if it is the only one, so that the range cannot be empty.
func (s *scan) hasOnlyProvedConditions() bool {
	onTime := lists.Filter(s.proved, s.isOnTime)
	if len(onTime) == 1 && onTime[0].usesClock {
		return len(s.unproved) == 1 && s.db.Release.Has(release.ExactRanges) // else its value must be known
	}
	return len(s.unproved) == 0
}

func (s *scan) rewordConditions() {
	for _, c := range s.exact() {
		if c.isReworded {
			s.edits.Set(c.written, c.sql)
		}
	}
}

// hasPlainLimit allows LIMIT n with a constant. Under an OFFSET the engine can skip the wrong readings, or none.
func (s *scan) hasPlainLimit() bool {
	limit := s.block.Limit
	if limit.Empty() {
		return true
	}
	_, isConstant := s.constantOf(limit.After(1))
	return limit.Begins("limit") && limit.Len() == 2 && isConstant
}

func (s *scan) listsReadings() bool {
	isColumn := func(value sqltext.Range) bool {
		_, ok := s.column(value)
		return ok
	}
	if len(s.block.Items) == 0 && s.table.IsSparse {
		return false
	}
	for _, item := range s.block.Items {
		// Of a sparse table, * can leave out columns that hold data.
		if !isColumn(item.Value) && (!isPlainStar(item) || s.table.IsSparse) {
			return false
		}
	}
	return s.block.GroupBy.Empty() && s.isOrderedBy(isColumn) && len(s.float4SortKeys(s.block))+len(s.wallClockSortKeys(s.block, s.block.OrderBy)) == 0
}

func isPlainStar(item sqltext.Item) bool {
	return item.IsStar() && (item.Len() == 1 || item.Tokens.Range(item.Range.From, item.Range.To-2).Path() != nil)
}

// isOrderedBy reports that every key of the ORDER BY is an output, or passes the test.
func (s *scan) isOrderedBy(isAllowed func(value sqltext.Range) bool) bool {
	return !slices.ContainsFunc(s.block.OrderBy.List(), func(key sqltext.Range) bool {
		return key.Has("nulls") || outputMeant(s.block, key.SortKey()) == nil && !isAllowed(key.SortKey())
	})
}

// outputMeant is the item that a key of GROUP BY or ORDER BY names by its position, its name or its text, or nil.
func outputMeant(block *sqltext.Select, key sqltext.Range) *sqltext.Item {
	position, err := strconv.Atoi(key.String())
	for i, item := range block.Items {
		if item.IsStar() {
			err = strconv.ErrRange // later positions depend on the table
		}
		if err == nil && position == i+1 || key.Len() == 1 && key.Tokens.IsName(key.From) && key.LastName() == item.Name() || key.SameAs(item.Value) {
			return &block.Items[i]
		}
	}
	return nil
}

// groupKeys are the expressions of the GROUP BY, with names and positions of outputs looked up.
func (s *scan) groupKeys() (keys []sqltext.Range) {
	for _, key := range s.block.GroupBy.List() {
		// Here a column comes before an output of its name.
		if item := outputMeant(s.block, key); item != nil && s.sourceOf(s.block, key) == nil {
			key = item.Value
		}
		keys = append(keys, key)
	}
	return keys
}

func (s *scan) hasProvedGroups() bool {
	keys := s.groupKeys()
	var tags []string
	buckets := 0
	for _, key := range keys {
		if column, ok := s.column(key); ok && s.table.InKey(column) && !slices.Contains(tags, column.Name) {
			tags = append(tags, column.Name)
		} else if buckets++; buckets > 1 || !s.isProvedBucket(key) {
			return false
		}
	}
	aggregates := 0
	for _, item := range s.block.Items {
		name, arguments := item.Value.Call()
		column, isColumn := s.column(item.Value)
		if _, ok := s.provedAggregate(call{item.Value, name, arguments}); ok && s.isSoundInThisRelease(name, len(keys)) {
			aggregates++
		} else if !slices.ContainsFunc(keys, item.Value.SameAs) && (!isColumn || !slices.Contains(tags, column.Name)) {
			return false
		}
	}
	isKey := func(value sqltext.Range) bool { return slices.ContainsFunc(keys, value.SameAs) }
	return aggregates > 0 && (len(tags) == 0 || len(tags) == len(s.table.PrimaryKey)) && s.isOrderedBy(isKey) &&
		(len(keys) > 0 || s.block.OrderBy.Empty())
}

func (s *scan) isSoundInThisRelease(function string, keys int) bool {
	splitsTotals := !s.db.Release.Has(release.WholeTotals) && keys == 0 && len(s.table.PrimaryKey) > 1
	return !splitsTotals && (function != "avg" || s.db.Release.Has(release.SoundAverages))
}

// isProvedBucket accepts a time_bucket of the time column that the engine cuts where the zone's clocks do.
func (s *scan) isProvedBucket(key sqltext.Range) bool {
	p, ok := s.periodOf(key)
	return ok && p.function == "time_bucket" && s.namesTime(p.time) && p.length >= time.Second && day%p.length == 0 && s.engineCanCut(p.length)
}

// engineCanCut reports that the engine's buckets of a length that divides a day are the zone's own.
func (s *scan) engineCanCut(length time.Duration) bool {
	// Whatever whole hours it takes the offset for, it is right about what divides an hour.
	return s.db.Release.Has(release.SoundBuckets) && (s.calendar(0).grain()%length == 0 || s.daysSuitEngine())
}

func (r *rewriter) periodsOfSelect(block *sqltext.Select) []period {
	return slices.Concat(lists.Map(expressions(block), r.periodsIn)...)
}

// whereOf is a WHERE of the conditions whose values are known, or "".
func whereOf(conditions []condition) string {
	var tests []string
	for _, c := range conditions {
		if !c.usesClock {
			tests = append(tests, c.sql)
		}
	}
	return prefixed(" WHERE ", strings.Join(tests, " AND "), "")
}
