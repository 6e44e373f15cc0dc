package catalog

import (
	"fmt"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// counter is where a sequence stands. Only the sign of its increment matters.
type counter struct{ path, increment, lastValue, isCalled string }

func readCounter(b *batch, path, increment string) counter {
	c := counter{path: path, increment: increment}
	for _, r := range b.query("SELECT last_value, is_called FROM " + path) {
		c.lastValue, c.isCalled = r[0], r[1]
	}
	return c
}

// ownCounters reads the sequences of a PostgreSQL table's serial and identity columns.
func ownCounters(b *batch, table *schema.Table) (counters []counter) {
	for _, r := range b.query(`SELECT (pg_identify_object(classid, objid, 0)).identity, seqincrement
FROM pg_catalog.pg_depend JOIN pg_catalog.pg_sequence ON seqrelid = objid AND classid = 'pg_class'::regclass
WHERE refclassid = classid AND refobjid = $1::regclass AND deptype IN ('a', 'i') ORDER BY 1`, table.Path()) {
		counters = append(counters, readCounter(b, r[0], r[1]))
	}
	return counters
}

func (c counter) set() string {
	return fmt.Sprintf("SELECT setval(%s, %s, %s)", sqltext.QuoteString(c.path), c.lastValue, c.isCalled)
}

// advance sets the sequence only if it is behind, which for one that counts down is above.
func (c counter) advance() string {
	return fmt.Sprintf("%s FROM %s WHERE ((last_value::numeric - (%s)) * (%s), is_called) < (0, %s)", c.set(), c.path, c.lastValue, c.increment, c.isCalled)
}
