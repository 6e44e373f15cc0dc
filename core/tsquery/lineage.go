package tsquery

import (
	"slices"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// output is what is known of a column that a source gives.
type output struct {
	name string
	// isReadingTime says that it is the time column of a time-series table, passed on unchanged.
	isReadingTime bool
	// isTag says the same of a tag.
	isTag    bool
	kind     timeKind
	isFloat4 bool
}

// outputs follows a source's columns through its subqueries. Those that cannot be told have no name.
func (r *rewriter) outputs(source *sqltext.Source) []output {
	known, done := r.outputsBySource[source]
	switch table := r.tables[source]; {
	case done:
		return known
	case table != nil && len(table.Columns) > 0 && !source.Renamed:
		known = outputsOfTable(table)
	case source.Query != nil && len(source.Query.Items) > 0 && !source.Renamed:
		known = r.outputsOfSelect(source.Query)
	default:
		known = []output{{}}
	}
	if source.Numbered {
		known = append(known, output{name: "ordinality"})
	}
	r.outputsBySource[source] = known
	return known
}

// outputsOfTable are in the order of SELECT *, which has the tags last.
func outputsOfTable(table *schema.Table) []output {
	var values, tags []output
	for _, column := range table.Columns {
		isTime := table.Type == schema.TimeSeries && column.Name == table.TimeColumn()
		o := output{column.Name, isTime, column.Tag, kindsByName[column.ValueType().Name], column.ValueType().IsFloat4()}
		if isTime { // whatever type it was given
			o.kind = instantKind
		}
		switch {
		case column.Hidden:
		case column.Tag:
			tags = append(tags, o)
		default:
			values = append(values, o)
		}
	}
	return append(values, tags...)
}

func (r *rewriter) outputsOfSelect(block *sqltext.Select) (known []output) {
	for _, item := range block.Items {
		if !item.IsStar() {
			o := r.resolve(block, item.Value)
			o.name, o.kind, o.isFloat4 = item.Name(), r.kindOf(block, item.Value), r.isFloat4(block, item.Value)
			known = append(known, o)
			continue
		}
		columns := r.columnsOfStar(block, item)
		if len(columns) == 0 { // it names no source of this SELECT
			known = append(known, output{})
		}
		for _, column := range columns {
			known = append(known, column.output)
		}
	}
	return known
}

func (r *rewriter) gives(source *sqltext.Source, name string) bool {
	return slices.ContainsFunc(r.outputs(source), func(o output) bool { return o.name == name })
}

// sourceOf finds the source that gives the column which an expression names, or nil.
func (r *rewriter) sourceOf(block *sqltext.Select, expression sqltext.Range) *sqltext.Source {
	path := expression.Path()
	sources := block.Sources
	if r.changed != nil && block.Range == r.statement.Range {
		sources = append(slices.Clip(sources), r.changed)
	}
	for _, source := range sources {
		fits := len(path) == 1 || len(path) > 1 && path[len(path)-2] == source.Alias
		if fits && r.gives(source, path[len(path)-1]) {
			return source
		}
	}
	return nil
}

// resolve is what is known of the column that an expression names. It is zero for any other expression.
func (r *rewriter) resolve(block *sqltext.Select, expression sqltext.Range) (named output) {
	if source, name := r.sourceOf(block, expression), expression.LastName(); source != nil {
		named, _ = lists.Find(r.outputs(source), func(o output) bool { return o.name == name })
	}
	return named
}

// findChangedTable gives an UPDATE or a DELETE its own table as a source. Its conditions are then mended like those
// of the SELECT that counts and saves its rows, and both choose the same.
func (r *rewriter) findChangedTable() error {
	write := r.statement
	if write.Action != sqltext.Updates && write.Action != sqltext.Deletes || len(write.Targets) != 1 {
		return nil
	}
	table, err := r.db.Table(write.Targets[0])
	r.changed = &sqltext.Source{Alias: write.Tokens.Name(write.Table.To - 1)}
	r.tables[r.changed] = table
	return err
}
