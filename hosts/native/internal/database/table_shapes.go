package database

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// maxShapes bounds the definitions that a tenant keeps.
const maxShapes = 256

// tableShapes are the definitions that a tenant's statements have needed, by the name that they used. Reading one
// takes far longer than a short query, and checking that it still holds does not.
type tableShapes struct {
	// trust is how long one may go unchecked.
	trust  time.Duration
	mu     sync.Mutex
	byName map[string]tableShape
}

type tableShape struct {
	table *schema.Table
	// signature is the table's id, and the names and types of its columns.
	signature string
	checkedAt time.Time
}

func (s *tableShapes) get(name string) tableShape {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name]
}

func (s *tableShapes) put(name string, shape tableShape) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName == nil || len(s.byName) == maxShapes {
		s.byName = map[string]tableShape{}
	}
	s.byName[name] = shape
}

func (s *tableShapes) seenLately(name string) *schema.Table {
	if shape := s.get(name); time.Since(shape.checkedAt) < s.trust {
		return shape.table
	}
	return nil
}

// distrust has every definition checked at its next use.
func (s *tableShapes) distrust() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, shape := range s.byName {
		shape.checkedAt = time.Time{}
		s.byName[name] = shape
	}
}

// table gives the kind, columns and primary tags of what a name means. It needs no privilege but SELECT on that.
func (v vetting) table(path []string) (*schema.Table, error) {
	name, asked := sqltext.QuotePath(path...), time.Now()
	// This reads no row of the table, and goes through no catalog.
	probe, err := v.rows(fmt.Sprintf("SELECT %s::REGCLASS::INT8, shape.* FROM (SELECT 1) AS one LEFT JOIN (SELECT * FROM %s LIMIT 0) AS shape ON true",
		sqltext.QuoteString(name), name))
	if err != nil {
		return nil, err
	}
	signature := fmt.Sprint(probe.Value(), probe.Columns)
	shape := v.tenant.tables.get(name)
	if shape.signature != signature {
		if shape.table, err = v.define(path, probe.Value()); err != nil {
			return nil, err
		}
	}
	if shape.signature, shape.checkedAt = signature, asked; !v.sharesNames {
		shape.checkedAt = time.Time{}
	}
	v.tenant.tables.put(name, shape)
	return shape.table, nil
}

func (v vetting) define(path []string, id string) (*schema.Table, error) {
	name := sqltext.QuotePath(path...)
	table := &schema.Table{Entry: schema.Entry{Name: path[len(path)-1], Type: schema.BaseTable}}
	columns, err := v.rows("SELECT column_name, data_type, is_hidden, is_tag FROM [SHOW COLUMNS FROM " + name + "]")
	if err != nil {
		return nil, err
	}
	for _, r := range columns.Values {
		table.Columns = append(table.Columns, schema.Column{Name: r[0], Type: r[1], Hidden: r[2] == "true", Tag: r[3] == "true"})
	}
	if len(table.Columns) > 0 && !slices.ContainsFunc(table.Columns, func(c schema.Column) bool { return c.Tag }) {
		return table, nil
	}
	// SHOW TAGS fails on a name with a quote in it.
	tags, err := v.rows(`SELECT tag_name FROM "".kwdb_internal.kwdb_attributes WHERE is_primary AND table_id = ` + id)
	if err != nil {
		return nil, err
	}
	for _, r := range tags.Values {
		table.Type, table.PrimaryKey = schema.TimeSeries, append(table.PrimaryKey, r[0])
	}
	if table.Type == schema.TimeSeries && len(table.Columns) == 0 || table.Type != schema.TimeSeries && len(table.Columns) > 0 {
		return nil, errors.New("the definition of " + name + " could not be read whole; try again")
	}
	if table.Type == schema.TimeSeries && v.tenant.engine.Load().Release().Has(release.SparseTables) {
		created, err := v.rows("SELECT left(create_statement, 20) FROM [SHOW CREATE " + name + "]")
		table.IsSparse = err != nil || strings.Contains(created.Value(), "SPARSE")
	}
	return table, nil
}
