package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// scan is one place where a statement reads a time-series table.
type scan struct {
	*rewriter
	block  *sqltext.Select
	source *sqltext.Source
	table  *schema.Table

	// proved are the conditions that the engine can be trusted with, and unproved the others that name the table.
	proved   []condition
	unproved []sqltext.Range
	// staysInEngine says that the SELECT uses a function that only the time-series engine has.
	staysInEngine bool
}

// These bound the lookups and the work for one statement.
const maxTables, maxScans = 200, 500

const errTooManyTables = Refusal("the statement names over 200 tables; send it in parts")

func (r *rewriter) findScans() error {
	known := map[string]*schema.Table{}
	for _, block := range r.reading.Selects {
		for _, source := range block.Sources {
			if source.Path == nil || isSystemTable(source.Path) {
				continue
			}
			name := strings.Join(source.Path, "\x00")
			if known[name] == nil {
				if len(known) == maxTables {
					return errTooManyTables
				}
				table, err := r.db.Table(source.Path)
				if err != nil {
					return err
				}
				known[name] = table
			}
			if r.tables[source] = known[name]; known[name].Type == schema.TimeSeries {
				s := &scan{rewriter: r, block: block, source: source, table: known[name]}
				r.scans, r.scansOf[block] = append(r.scans, s), append(r.scansOf[block], s)
			}
		}
	}
	if len(r.scans) > maxScans {
		return Refusal("the statement reads time-series tables in over 500 places; send it in parts")
	}
	if r.reading.Doubt != "" {
		return Refusal("the statement may read a time-series table in a way that cannot be checked, as " + r.reading.Doubt +
			". Write each table as its name, with an alias after AS")
	}
	return nil
}

// isSystemTable is false for system.t, where system may be a user's schema.
func isSystemTable(path []string) bool {
	last := len(path) - 1
	return last > 0 && (last == 2 && path[0] == "system" || slices.Contains([]string{"information_schema", "pg_catalog", "kwdb_internal"}, path[last-1]))
}

// mayMean gives the table's column that a name can stand for, if no other source has it.
func (s *scan) mayMean(name sqltext.Range) (schema.Column, bool) {
	path := name.Path()
	if path == nil || len(path) > 1 && path[len(path)-2] != s.source.Alias {
		return schema.Column{}, false
	}
	return s.table.Column(path[len(path)-1])
}

// column gives the table's column that an expression certainly is.
func (s *scan) column(expression sqltext.Range) (schema.Column, bool) {
	column, ok := s.mayMean(expression)
	if !ok || s.source.Renamed {
		return column, false
	}
	if len(expression.Path()) > 1 {
		return column, true
	}
	// After USING, a bare name is the left side's column.
	isMerged := slices.ContainsFunc(s.block.Sources, func(other *sqltext.Source) bool { return other.Merged })
	if isMerged {
		return column, !s.block.Tangled && !s.source.Optional
	}
	return column, !slices.ContainsFunc(s.block.Sources, func(other *sqltext.Source) bool {
		return other != s.source && s.gives(other, column.Name)
	})
}

func (s *scan) isTime(column schema.Column) bool { return column.Name == s.table.TimeColumn() }

func (s *scan) isOnTime(c condition) bool { return s.isTime(c.column) }

// namesTime reports an expression that certainly is the table's time column.
func (s *scan) namesTime(expression sqltext.Range) bool {
	column, ok := s.column(expression)
	return ok && s.isTime(column)
}

// isAlone reports that the statement is one SELECT of this table and nothing more.
func (s *scan) isAlone() bool {
	whole := s.statement.Range
	if !s.statement.Explained.Empty() {
		whole = s.statement.Explained
	}
	return len(s.reading.Selects) == 1 && s.block.Range == whole.Unbracketed() && s.isOnlySource()
}

func (s *scan) isOnlySource() bool {
	return len(s.block.Sources) == 1 && s.source.Range == s.block.From && !s.source.Renamed && !s.source.Numbered &&
		s.source.Table.Path() != nil && !s.block.Tangled
}

// isReadAgain reports that the statement has another scan of the same table.
func (s *scan) isReadAgain() bool {
	return slices.ContainsFunc(s.scans, func(other *scan) bool { return other != s && other.table.Entry == s.table.Entry })
}

func (r *rewriter) mentions(name string) bool {
	if r.names == nil {
		r.names = map[string]bool{}
		for i := r.statement.From; i < r.statement.To; i++ {
			if r.statement.Tokens.IsName(i) {
				r.names[r.statement.Tokens.Name(i)] = true
			}
		}
	}
	return r.names[name]
}

// expressions are the parts of a SELECT that can hold a value, with the conditions of its joins.
func expressions(block *sqltext.Select) []sqltext.Range {
	parts := block.Expressions()
	for _, source := range block.Sources {
		parts = append(parts, source.On, source.Using, source.Arguments)
	}
	return parts
}
