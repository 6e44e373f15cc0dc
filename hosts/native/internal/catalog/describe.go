package catalog

import (
	"context"
	"slices"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	maxColumnComment = 1000
	// maxExpression bounds the SQL of a constraint, a domain or an index's condition.
	maxExpression = 500
)

// Describe gives a table's definition as people are shown it: with comments, constraints, partitions and the names of domains.
func (l *Lookup) Describe(ctx context.Context, entry schema.Entry) (*schema.Table, error) {
	table, b := &schema.Table{Entry: entry}, &batch{ctx: ctx, tenant: l.Tenant, isForShow: true}
	if l.engine.define(b, table); b.err != nil {
		return nil, b.err
	}
	for i := range table.Columns {
		column := &table.Columns[i]
		column.Comment, column.Indices = result.Cut(column.Comment, maxColumnComment), []string{}
		for _, index := range table.Indexes {
			if slices.Contains(index.Columns, column.Name) {
				column.Indices = append(column.Indices, index.Name)
			}
		}
	}
	if p := table.Partitions; p != nil {
		p.Count, p.SubCount = len(p.Partitions), entry.SubPartitionCount
	}
	return table, nil
}

// columnsFrom reads rows of: name, type, is nullable, default, generation, is hidden, is tag, comment.
func columnsFrom(rows []decodedRow) []schema.Column {
	columns := make([]schema.Column, len(rows))
	for i, row := range rows {
		r := row.Values
		columns[i] = schema.Column{
			Name: r[0], NotUTF8: row.isGuessed(0), Type: r[1], Nullable: r[2] == "true", Default: unlessEmpty(r[3]), Generation: r[4],
			Hidden: r[5] == "true", Tag: r[6] == "true", Comment: r[7],
		}
	}
	return columns
}

func unlessEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// indexesFrom reads rows of: index, column, is unique; each index's columns together and in order.
func indexesFrom(rows [][]string) []schema.Index {
	var indexes []schema.Index
	for _, r := range rows {
		if len(indexes) == 0 || indexes[len(indexes)-1].Name != r[0] {
			indexes = append(indexes, schema.Index{Name: r[0], Unique: r[2] == "true"})
		}
		last := &indexes[len(indexes)-1]
		last.Columns = append(last.Columns, r[1])
	}
	return indexes
}

func constraintsFrom(rows [][]string) []schema.Constraint {
	var constraints []schema.Constraint
	for _, r := range rows {
		constraints = append(constraints, schema.Constraint{Name: r[0], Definition: result.Cut(r[1], maxExpression)})
	}
	return constraints
}

// batch runs the statements that describe one table, up to the first failure.
type batch struct {
	ctx    context.Context
	tenant *database.Tenant
	// isForShow tells Describe from Define.
	isForShow bool
	err       error
	// hasGuess says that some text was not stored as UTF-8.
	hasGuess bool
}

func (l *Lookup) batch(ctx context.Context) *batch { return &batch{ctx: ctx, tenant: l.Tenant} }

func (b *batch) rows(sql string, params ...string) (rows []decodedRow) {
	if b.err == nil {
		rows, b.err = queryDecoded(b.ctx, b.tenant, sql, params...)
	}
	b.hasGuess = b.hasGuess || slices.ContainsFunc(rows, decodedRow.hasGuess)
	return rows
}

func (b *batch) query(sql string, params ...string) (values [][]string) {
	for _, row := range b.rows(sql, params...) {
		values = append(values, row.Values)
	}
	return values
}
