// Package load writes rows of wire text into a table, exactly and in batches, and says how far it got.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// OnConflict is what becomes of a row whose key a relational table has. A time-series table takes no
// notice of it: there the cluster's ts.dedup.rule decides.
type OnConflict uint8

// The choices.
const (
	Fail      OnConflict = iota
	Skip                 // on any unique key
	Overwrite            // on Target.Key
)

// Target is where rows go.
type Target struct {
	// Table needs its Entry and Columns.
	Table *schema.Table
	// Columns name the values of each row. Those of a computed column are left out.
	Columns    []string
	OnConflict OnConflict
	// Key is the unique columns by which Overwrite finds a row.
	Key []string
	// IsNew, if set, says of each row in turn whether the table lacks its key. It takes the place of ON CONFLICT,
	// which PostgreSQL refuses for a table with a deferrable key or a rule.
	IsNew func(row [][]byte) bool
	// Atomic loads a relational table in one transaction.
	Atomic bool
	// OneStatement sends all rows together, so that they may refer to each other in any order.
	OneStatement bool
	// OnProgress, if set, is told from time to time how many rows have been sent.
	OnProgress func(rows int64)
}

// Source gives add each row as wire text, in which nil is NULL, and stops at add's first error.
// add does not keep the row. A FLOAT4 must be text too, and a TIMESTAMPTZ must have its offset.
type Source func(add func(row [][]byte) error) error

// Held is the Source of rows that are in memory.
func Held(rows ...[][]byte) Source {
	return func(add func(row [][]byte) error) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = add(rows[i])
		}
		return err
	}
}

// InBatches gives each row to add, and calls flush whenever that reports a full batch, and after the last rows.
func (s Source) InBatches(add func(row [][]byte) (isFull bool), flush func() error) error {
	isFull := true
	err := s(func(row [][]byte) error {
		if isFull = add(row); isFull {
			return flush()
		}
		return nil
	})
	if err != nil || isFull {
		return err
	}
	return flush()
}

// Progress is how far a load got.
type Progress struct {
	// Done counts the source's first rows, which are committed. Written is those of them that were not skipped.
	Done, Written int64
	// Unknown counts the rows after those, which were sent and may or may not be stored.
	Unknown int64
	Host    string
}

// Rows writes the rows of source, and sends none twice. The progress also holds if it fails.
func Rows(ctx context.Context, tenant *database.Tenant, target Target, source Source) (Progress, error) {
	l, err := newLoader(target)
	if err != nil {
		return Progress{}, err
	}
	err = tenant.InBulk(ctx, func(bulk *database.Bulk) error {
		l.bulk, l.progress.Host = bulk, bulk.Host()
		return l.run(source)
	})
	return l.progress, err
}

// Within writes the rows of source into a relational table, in a transaction that the caller has begun and will end.
func Within(bulk *database.Bulk, target Target, source Source) error {
	target.Atomic = true
	l, err := newLoader(target)
	if err != nil {
		return err
	}
	l.bulk = bulk
	return l.write(source)
}

type loader struct {
	Target
	bulk     *database.Bulk
	fields   []field
	progress Progress
	// sent and written count the rows of the open transaction.
	sent, written int64
}

// field is a column that is written, and its place in a row.
type field struct {
	schema.Column
	position int
	literal  sqltype.Literal
}

func newLoader(target Target) (*loader, error) {
	l := &loader{Target: target}
	if l.Table.Type == schema.TimeSeries {
		l.Atomic, l.OnConflict = false, Fail
	}
	for position, name := range l.Columns {
		column, ok := l.Table.Column(name)
		if !ok {
			return nil, fmt.Errorf("%s has no column %s", l.Table.Path(), sqltext.QuoteName(name))
		}
		if !IsComputed(column) {
			l.fields = append(l.fields, field{column, position, l.Table.LiteralFor(column)})
		}
	}
	isMissing := func(name string) bool { return !slices.Contains(l.Columns, name) }
	if l.OnConflict == Overwrite && (len(l.Key) == 0 || slices.ContainsFunc(l.Key, isMissing)) {
		return nil, errors.New("rows can be overwritten only if they give a whole key")
	}
	return l, nil
}

// IsComputed reports a column that takes no value.
func IsComputed(c schema.Column) bool { return c.Generation != "" && !isIdentity(c) }

func isIdentity(c schema.Column) bool { return c.Generation == "IDENTITY" }

func (l *loader) run(source Source) error {
	if !l.Atomic {
		return l.write(source)
	}
	if _, err := l.bulk.Exec("BEGIN"); err != nil {
		return err
	}
	if err := l.write(source); err != nil {
		return err
	}
	_, err := l.bulk.Exec("COMMIT")
	return l.recordCommit(err)
}

func (l *loader) write(source Source) error {
	if l.Atomic && l.Table.Dialect == sqltext.PostgreSQL && l.OnConflict == Fail {
		return l.copy(source)
	}
	return l.insert(source)
}

// recordCommit accounts for the rows that a statement with this outcome would have committed.
func (l *loader) recordCommit(err error) error {
	const completionUnknown = "40003"
	refusal, refused := database.Refusal(err)
	switch {
	case err == nil:
		l.progress.Done += l.sent
		l.progress.Written += l.written
	case !refused || refusal.Code == completionUnknown || l.Table.Type == schema.TimeSeries: // which may keep a part
		l.progress.Unknown = l.sent
	}
	l.sent, l.written = 0, 0
	return err
}

func (l *loader) reportProgress() {
	if l.OnProgress != nil {
		l.OnProgress(l.progress.Done + l.sent)
	}
}

func (l *loader) tableAndColumns() string {
	var names []string
	for _, f := range l.fields {
		names = append(names, f.Name)
	}
	return l.Table.Path() + " (" + schema.QuotedList(names) + ")"
}
