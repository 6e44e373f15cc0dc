package database

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// maxShapes bounds the definitions that a tenant keeps.
const maxShapes = 512

// tableShapes are the definitions that a tenant's statements have needed, by the name that they used. Reading one
// takes far longer than a short query, and checking that it still holds does not.
type tableShapes struct {
	// trust is how long one may go unchecked.
	trust  time.Duration
	mu     sync.Mutex
	byName map[shapeKey]tableShape
	// turns let one of the calls that need a definition at once read it for all. Names share them by their hashes.
	turns [32]sync.Mutex
}

// shapeKey keeps apart what each check has vouched for, as none can stand in for another.
type shapeKey struct {
	name  string
	check check
}

type check uint8

const (
	byColumns check = iota
	byVersion
	byPlan // which vouches only that a table is relational, and gives no definition
)

type tableShape struct {
	table *schema.Table
	// signature is the table's version, or its id with the names and types of its columns.
	signature string
	checkedAt time.Time
}

func (s *tableShapes) get(key shapeKey) tableShape {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[key]
}

func (s *tableShapes) put(key shapeKey, shape tableShape) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName == nil || len(s.byName) == maxShapes {
		s.byName = map[shapeKey]tableShape{}
	}
	s.byName[key] = shape
}

// seenLately is nil for a view, whose query can change while its signature stays.
func (s *tableShapes) seenLately(name string) *schema.Table {
	if shape := s.get(shapeKey{name: name}); time.Since(shape.checkedAt) < s.trust && storesRows(shape.table) {
		return shape.table
	}
	return nil
}

// distrust has every definition checked at its next use.
func (s *tableShapes) distrust() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, shape := range s.byName {
		shape.checkedAt = time.Time{}
		s.byName[key] = shape
	}
}

// Table is the present definition of what a name means on KWDB. Its Type is "" if that is no table or view of
// a user's. Any privilege on the table will do. Callers share it, and must not change it.
func (t *Tenant) Table(ctx context.Context, path []string) (*schema.Table, error) {
	v, name := t.vetting(ctx), sqltext.QuotePath(path...)
	// An admin reads one row for the version. For other users KWDB goes through every table.
	version, err := v.rows("SELECT sha256(descriptor) FROM system.public.descriptor WHERE id = " + IDOf(name))
	if IsForbidden(err) {
		version, err = v.rows(`SELECT concat_ws(' ', table_id::STRING, version::STRING, mod_time::STRING) FROM "".kwdb_internal.tables WHERE table_id = ` + IDOf(name))
	}
	if err != nil {
		return nil, err
	}
	return v.kept(shapeKey{name: name, check: byVersion}, tableShape{signature: version.Value()}, path)
}

// table is Table for a decision, which needs less to be current: the kind, the columns' names and types, and the
// primary tags. Its check is quick for every user, and is never refused to one who may read the table, which
// would end a script's transaction.
func (v vetting) table(path []string) (*schema.Table, error) {
	name, asked := sqltext.QuotePath(path...), time.Now()
	// This reads no row of the table, and goes through no catalog. With a list in the place of the outer *, KWDB would
	// take memory by the square of the number of columns: gigabytes for a sparse table.
	probe, err := v.rows(fmt.Sprintf("SELECT * FROM (SELECT %s) AS one LEFT JOIN (SELECT * FROM %s LIMIT 0) AS shape ON true", IDOf(name), name))
	if err != nil {
		return nil, err
	}
	seen := tableShape{signature: fmt.Sprint(probe.Value(), probe.Columns)}
	if v.sharesNames {
		seen.checkedAt = asked
	}
	table, err := v.kept(shapeKey{name: name}, seen, path)
	if err != nil || storesRows(table) {
		return table, err
	}
	return v.withQuery(*table, name)
}

// isRelational spares a read of relational tables alone their definitions, which take many times as long as this plan.
// It does not ask about a table whose definition has been needed.
func (v vetting) isRelational(path []string) (bool, error) {
	name, asked, tables := sqltext.QuotePath(path...), time.Now(), &v.tenant.tables
	key := shapeKey{name: name, check: byPlan}
	if asked.Sub(tables.get(key).checkedAt) < tables.trust {
		return true, nil
	}
	if tables.get(shapeKey{name: name}).table != nil {
		return false, nil
	}
	plan, err := v.planOf(name)
	// The plan of a view names the table beneath it.
	scanned, isScan := strings.CutPrefix(plan.Value(), "scan ")
	if err != nil || !isScan || !strings.HasSuffix("."+scanned, "."+path[len(path)-1]) || readsReadings(plan) {
		return false, err
	}
	tables.put(key, tableShape{checkedAt: asked})
	return true, nil
}

// kept gives the definition that is kept for a signature, and reads it if there is none.
func (v vetting) kept(key shapeKey, seen tableShape, path []string) (_ *schema.Table, err error) {
	if v.sharesNames { // a script must not wait for a call that may need its connection
		turns := &v.tenant.tables.turns
		turn := &turns[crc32.ChecksumIEEE([]byte(key.name))%uint32(len(turns))]
		if !turn.TryLock() {
			v.releaseHeld() // the call whose turn it is may be waiting for a connection
			turn.Lock()
		}
		defer turn.Unlock()
	}
	known := v.tenant.tables.get(key)
	if seen.table = known.table; known.table == nil || known.signature != seen.signature {
		if seen.table, err = v.define(path); err != nil {
			return nil, err
		}
	}
	v.tenant.tables.put(key, seen)
	return seen.table, nil
}
