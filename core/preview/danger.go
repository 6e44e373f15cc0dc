package preview

import "strings"

// Danger says why a person should confirm the change, or is "". mayBeTimeSeries is asked only where it matters.
func (c *Change) Danger(mayBeTimeSeries func(table []string) bool) string {
	for _, nested := range c.Nested() {
		if danger := nested.ownDanger(mayBeTimeSeries); danger != "" {
			return danger
		}
	}
	return c.ownDanger(mayBeTimeSeries)
}

func (c *Change) ownDanger(mayBeTimeSeries func([]string) bool) string {
	verb := strings.ToUpper(c.Verb)
	switch {
	case c.Verb == "drop", c.Verb == "truncate":
		return verb + " is not reversible."
	case c.Object == "column":
		return "Dropping a column or tag is not reversible."
	case c.Object == "retention":
		return "A retention deletes the older readings, which is not reversible."
	case c.Verb == "create" && c.t.Word(c.skip(c.verb+1, "or", "replace")) == "function":
		return "CREATE FUNCTION stores code that a later read can run; KWDB runs Lua with no sandbox."
	case (c.Verb == "delete" || c.Verb == "update") && c.where.empty():
		if c.t.Find(c.tail.from, c.tail.to, "limit") < c.tail.to {
			return "The " + verb + " has no WHERE, so it may apply to any row."
		}
		return "The " + verb + " has no WHERE, so it applies to every row."
	case c.Verb == "delete" && (c.Targets == nil || mayBeTimeSeries(c.Targets[0])):
		return timeSeriesDelete
	}
	return ""
}

const timeSeriesDelete = "A time-series DELETE is not reversible, even in a transaction."
