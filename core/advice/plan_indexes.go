package advice

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// columnsComparedBy lists the columns that the scan's filters set against constants with one of the operators.
func (s scan) columnsComparedBy(operators ...string) (columns []string) {
	for _, filter := range s.filters {
		left, operator, right := filter.Comparison()
		if inner, typeName := left.Uncast(); typeName == "text" && s.table.column(inner.LastName()).Family() == sqltype.Text {
			left = inner // PostgreSQL shows a VARCHAR so
		}
		variable := slices.ContainsFunc(right.Names(), func(name sqltext.Range) bool {
			return len(name.Path()) == 1 && s.table.column(name.LastName()).Name != ""
		})
		if name := s.table.column(left.LastName()).Name; name != "" && !variable && slices.Contains(operators, operator) && !slices.Contains(columns, name) {
			columns = append(columns, name)
		}
	}
	return columns
}

// visitsEveryDevice is false for a table that is not known, since its tags are not.
func (s scan) visitsEveryDevice() bool {
	mode := s.field("access mode")
	return s.table != nil && (mode == "tableTableMeta" || mode == "metaTable")
}

func (r *review) checkPrimaryTags() {
	for _, s := range r.scans {
		if !s.visitsEveryDevice() {
			continue
		}
		var missing, unequal []string
		equal := s.columnsComparedBy("=", "in")
		for _, tag := range s.table.PrimaryKey {
			switch {
			case slices.Contains(equal, tag):
			case slices.ContainsFunc(s.filters, func(f sqltext.Range) bool { return mentions(f, tag) }):
				unequal = append(unequal, tag)
			default:
				missing = append(missing, tag)
			}
		}
		evidence := "Devices are looked up only by = or IN on every primary tag (" + schema.QuotedList(s.table.PrimaryKey) +
			"), so this step visits them all: " + s.String()
		if len(missing) > 0 && len(missing) < len(s.table.PrimaryKey) {
			r.add(Finding{Rule: "partial-primary-tag", Table: s.label, Evidence: evidence,
				Fix: "Match " + schema.QuotedList(missing) + " too, with = or IN. The rows stay the same only if you list every value in use: " +
					"SHOW TAG VALUES FROM " + s.label + " gives them."})
		}
		if len(unequal) > 0 {
			fix := "Match " + schema.QuotedList(unequal) + " with = or IN and no function. SHOW TAG VALUES FROM " + s.label + " lists the devices."
			if equalities := r.replaceLikes(s.table); equalities != "" {
				fix = "The pattern has no wildcard: write " + equalities + ", which keeps the rows."
			}
			r.add(Finding{Rule: "primary-tag-not-equality", Table: s.label, Evidence: evidence, Fix: fix})
		}
	}
}

// replaceLikes turns each LIKE without a wildcard on a primary tag into =, and returns the new conditions.
func (r *review) replaceLikes(table *PlanTable) string {
	var equalities []string
	for _, b := range r.selects {
		for _, condition := range b.Where.Conjuncts() {
			tag, operator, pattern := condition.Comparison()
			text, plain := unescapedString(pattern)
			if isExactLike := operator == "like" && plain && !strings.ContainsAny(text, "%_"); !isExactLike {
				continue
			}
			isPrimaryTag := b.tableOfColumn(tag) == table && slices.Contains(table.PrimaryKey, tag.LastName())
			// CHAR is left alone, since = and LIKE need not treat its padding alike.
			if !isPrimaryTag || table.column(tag.LastName()).ValueType().Name != "varchar" {
				continue
			}
			equality := tag.String() + " = " + pattern.String()
			equalities = append(equalities, equality)
			r.edits.Set(condition, equality)
		}
	}
	return strings.Join(equalities, " and ")
}

func (r *review) checkTagIndexes() {
	for _, s := range r.scans {
		if !s.visitsEveryDevice() {
			continue
		}
		for _, name := range s.columnsComparedBy("=", "in") {
			tag := s.table.column(name)
			if !tag.Tag || slices.Contains(s.table.PrimaryKey, name) || s.table.hasIndexLedBy(name) {
				continue
			}
			f := Finding{Rule: "unindexable-tag", Table: s.label,
				Evidence: "The tag " + sqltext.QuoteName(name) + " has no index, so this step tests every device: " + s.String(),
				Fix: "KWDB cannot index a " + tag.Type + " tag. With many devices, filter by the primary tags (" +
					schema.QuotedList(s.table.PrimaryKey) + "), or keep the value in an integer or CHAR tag."}
			if t := tag.ValueType(); t.Family.IsNumber() || t.Name == "char" || t.Name == "nchar" {
				f.Rule, f.Fix = "tag-index", "If this filter is frequent and the devices are many, run the statement with write-query."
				f.Statement = "CREATE INDEX " + sqltext.QuoteName(s.table.Name+"_"+name+"_idx") + " ON " + s.label + " (" + sqltext.QuoteName(name) + ")"
			}
			r.add(f)
		}
	}
}

// PostgreSQL's estimates show where an index would go unused: on a table of a few pages, and for a
// filter that keeps much of a table. Reading a row costs about 0.02, so five rows a unit are a tenth.
const (
	smallTableCost = 100
	maxRowsPerCost = 5
)

func (r *review) checkColumnIndexes() {
	for _, s := range r.scans {
		wouldGoUnused := r.dialect == sqltext.PostgreSQL && (s.cost < smallTableCost || s.rows > s.cost*maxRowsPerCost)
		if s.table == nil || !s.readsAll() || wouldGoUnused {
			continue
		}
		isUnindexable := func(name string) bool {
			c := s.table.column(name)
			t := c.ValueType()
			return !t.Family.IsNumber() && !t.Family.IsTime() && t.Family != sqltype.Text && t.Name != "uuid"
		}
		// An index serves equalities, and after them one range.
		key := slices.DeleteFunc(s.columnsComparedBy("=", "in"), isUnindexable)
		if ranges := slices.DeleteFunc(s.columnsComparedBy("<", "<=", ">", ">="), isUnindexable); len(ranges) > 0 && !slices.Contains(key, ranges[0]) {
			key = append(key, ranges[0])
		}
		if len(key) == 0 || s.table.hasIndexLedBy(key[0]) {
			continue
		}
		r.add(Finding{Rule: "column-index", Table: s.label,
			Evidence:  "No index starts with " + sqltext.QuoteName(key[0]) + ", so this step reads the whole table: " + s.String(),
			Fix:       "If the table is large and the filter keeps few rows, run the statement with write-query. An index slows writes.",
			Statement: "CREATE INDEX ON " + s.label + " (" + schema.QuotedList(key) + ")"})
	}
}
