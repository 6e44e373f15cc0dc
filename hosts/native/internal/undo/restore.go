package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// Compared is the rows of a file, set against their tables.
type Compared struct {
	// Tables is what the latest comparison found.
	Tables []Difference

	tenant *database.Tenant
	file   *File
	// parts are in the order in which they are written: the last that was saved is first.
	parts []*comparison
}

// Compare only reads. It fails if a table can no longer take its rows.
func Compare(ctx context.Context, tenant *database.Tenant, file *File) (*Compared, error) {
	cat, err := catalog.Open(ctx, tenant)
	if err != nil {
		return nil, err
	}
	r, tables := &Compared{tenant: tenant, file: file}, map[[3]string]*schema.Table{}
	for _, part := range slices.Backward(file.Parts) {
		if part.Rows == 0 {
			continue
		}
		if tables[part.Table] == nil {
			table, _, err := cat.Stored(ctx, part.Table[:])
			if err != nil {
				return nil, err
			}
			tables[part.Table] = table
		}
		c, err := newComparison(part, tables[part.Table])
		if err != nil {
			return nil, err
		}
		r.parts = append(r.parts, c)
	}
	return r, r.Again(ctx, nil)
}

// Again compares anew. If replaced is not nil, it gets the rows that Write would replace.
func (r *Compared) Again(ctx context.Context, replaced *Writer) error {
	r.Tables = nil
	for _, c := range r.parts {
		keep := func([][]byte) {}
		if replaced != nil {
			replaced.startSection(Section{c.part.Table, c.part.Devices, c.layout.Columns})
			keep = func(row [][]byte) { replaced.addRow(appendRow(nil, row)) }
		}
		if err := r.compare(ctx, c, keep); err != nil {
			return err
		}
		r.Tables = merged(r.Tables, c.Difference)
	}
	return nil
}

// DifferingRows counts the rows that are missing or have other values.
func (r *Compared) DifferingRows() (rows int64) {
	for _, d := range r.Tables {
		rows += d.Missing + d.Replaced
	}
	return rows
}

// merged has one Difference for a table, however many statements lost rows of it.
func merged(all []Difference, d Difference) []Difference {
	at := slices.IndexFunc(all, func(known Difference) bool { return known.Table == d.Table && known.Counts == d.Counts })
	if at < 0 {
		return append(all, d)
	}
	known := &all[at]
	known.Missing, known.Replaced, known.Unchanged = known.Missing+d.Missing, known.Replaced+d.Replaced, known.Unchanged+d.Unchanged
	known.Columns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known.Columns, d.Columns))))
	return all
}

// Write puts back the rows that were found missing or changed. A relational table's go in one
// transaction. Those that refer to rows of another part wait for it.
func (r *Compared) Write(ctx context.Context) error {
	const foreignKeyViolation = "23503"
	for pending := r.parts; len(pending) > 0; {
		var waiting []*comparison
		var lastRefusal error
		for _, c := range pending {
			err := r.write(ctx, c)
			if refused, ok := database.Refusal(err); ok && refused.Code == foreignKeyViolation {
				waiting, lastRefusal = append(waiting, c), err
			} else if err != nil {
				return err
			}
		}
		if len(waiting) == len(pending) {
			return lastRefusal
		}
		pending = waiting
	}
	return nil
}

func (r *Compared) write(ctx context.Context, c *comparison) error {
	if c.Missing+c.Replaced == 0 {
		return nil
	}
	differing := func(add func(row [][]byte) error) error {
		n := int64(-1)
		return r.file.each(c.part, func(row [][]byte) error {
			if n++; !c.differs.has(n) {
				return nil
			}
			return add(row)
		})
	}
	// Where nothing was to be replaced, a row that has come since the comparison makes the load fail.
	target := load.Target{Table: c.layout.Table, Columns: c.part.Columns, Key: c.layout.Key, Atomic: true}
	if c.Replaced > 0 {
		target.OnConflict = load.Overwrite
	}
	if _, err := load.Rows(ctx, r.tenant, target, differing); err != nil || !c.part.Devices || c.Replaced == 0 {
		return err
	}
	// An INSERT makes a device that is missing, but leaves the tags of one that exists.
	return differing(func(saved [][]byte) error { return r.updateTags(ctx, c, c.inLayout(saved)) })
}

func (r *Compared) updateTags(ctx context.Context, c *comparison, row [][]byte) error {
	var matches, assignments []string
	for _, i := range c.compared {
		literal, err := c.literal(i, row[i])
		if err != nil {
			return err
		}
		if equality := sqltext.QuoteName(c.layout.Columns[i]) + " = " + literal; i < len(c.layout.Key) {
			matches = append(matches, equality)
		} else {
			assignments = append(assignments, equality)
		}
	}
	verdict := sqltext.Classify(fmt.Sprintf("UPDATE %s SET %s WHERE %s",
		c.layout.Table.Path(), strings.Join(assignments, ", "), strings.Join(matches, " AND ")), sqltext.KWDB)
	script, ok := verdict.Script()
	if !ok {
		const maxReasonBytes = 200
		return errors.New(result.Cut(verdict.Reason, maxReasonBytes))
	}
	_, err := r.tenant.Write(ctx, script, nil, &result.Rows{})
	return err
}
