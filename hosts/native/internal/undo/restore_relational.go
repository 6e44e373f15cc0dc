package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// task is a piece of an undo. A foreign key or a unique column may make it wait for another.
type task struct {
	run func(*database.Bulk) error
	// split, unless it is nil, gives a task for each of its rows, which may have to wait for each other.
	split func() ([]task, error)
}

// writeRelational changes all tables in one transaction.
func (r *Compared) writeRelational(ctx context.Context, parts []*comparison) error {
	tasks, err := r.tasksFor(ctx, parts)
	if err != nil || tasks == nil {
		return err
	}
	return r.tenant.InBulk(ctx, func(bulk *database.Bulk) error {
		_, err := bulk.Exec("BEGIN")
		if err == nil && r.catalog.Dialect == sqltext.PostgreSQL {
			_, err = bulk.Exec("SET CONSTRAINTS ALL DEFERRED")
		}
		if err == nil {
			err = settle(bulk, tasks)
		}
		if err == nil {
			_, err = bulk.Exec("COMMIT")
		}
		return err
	})
}

// tasksFor keeps the order of the parts, in which a table comes before those that its foreign keys cascade to.
func (r *Compared) tasksFor(ctx context.Context, parts []*comparison) (tasks []task, _ error) {
	for i, c := range parts {
		if c.Added > 0 {
			removals, err := r.removals(ctx, c)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, removals...)
		}
		if c.Replaced > 0 {
			tasks = append(tasks, r.update(c))
		}
		goesWithIt := func(other *comparison) bool {
			return other.Missing > 0 && other.part.Table == c.part.Table && slices.Equal(other.part.Columns, c.part.Columns)
		}
		if slices.IndexFunc(parts, goesWithIt) == i {
			insert, err := r.insert(ctx, slices.DeleteFunc(slices.Clone(parts), func(other *comparison) bool { return !goesWithIt(other) }))
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, insert)
		}
	}
	return tasks, nil
}

// settle runs the tasks until none is left, or all that are left wait. It turns round after each pass, as
// rows that wait for each other mostly do so in the order in which they were saved, or in the opposite.
func settle(bulk *database.Bulk, tasks []task) error {
	for len(tasks) > 0 {
		var waiting []task
		var obstacle error
		for _, t := range tasks {
			waitsFor, err := attempt(bulk, t)
			if err != nil {
				return err
			} else if waitsFor != nil {
				waiting, obstacle = append(waiting, t), waitsFor
			}
		}
		if isStuck := len(waiting) == len(tasks); isStuck {
			whole := slices.IndexFunc(waiting, func(t task) bool { return t.split != nil })
			if whole < 0 {
				return obstacle
			}
			rows, err := waiting[whole].split()
			if err != nil {
				return err
			}
			waiting = slices.Replace(waiting, whole, whole+1, rows...)
		}
		slices.Reverse(waiting)
		tasks = waiting
	}
	return nil
}

// attempt leaves no trace of a task that has to wait.
func attempt(bulk *database.Bulk, t task) (waitsFor, err error) {
	const foreignKey, restrict, unique, exclusion = "23503", "23001", "23505", "23P01"
	if _, err := bulk.Exec("SAVEPOINT task"); err != nil {
		return nil, err
	}
	err = t.run(bulk)
	refused, isRefused := database.Refusal(err)
	if isRefused && slices.Contains([]string{foreignKey, restrict, unique, exclusion}, refused.Code) || errors.Is(err, ErrReferredTo) {
		waitsFor = err
		_, err = bulk.Exec("ROLLBACK TO SAVEPOINT task")
	}
	if err == nil {
		_, err = bulk.Exec("RELEASE SAVEPOINT task")
	}
	return waitsFor, err
}

// insert puts back the missing rows of parts that have the same table and columns.
func (r *Compared) insert(ctx context.Context, parts []*comparison) (task, error) {
	table := parts[0].layout.Table
	ties, err := r.catalog.Ties(ctx, table.Entry)
	target := load.Target{Table: table, Columns: parts[0].part.Columns, OneStatement: ties.HasOwn(table.Entry)}
	return task{run: func(bulk *database.Bulk) error {
		return load.Within(bulk, target, func(add func([][]byte) error) error {
			for _, c := range parts {
				if err := r.marked(c, c.missing)(add); err != nil {
					return err
				}
			}
			return nil
		})
	}}, err
}

// update sets only the columns that differ, and is no upsert, which would set off the triggers of an INSERT.
func (r *Compared) update(c *comparison) task {
	table, columns := c.layout.Table, slices.Concat(c.layout.Key, c.Columns)
	var aliases, assignments, matches []string
	for i, name := range columns {
		alias := fmt.Sprint("c", i)
		if aliases = append(aliases, alias); i < len(c.layout.Key) {
			matches = append(matches, "stored."+sqltext.QuoteName(name)+" = saved."+alias)
		} else {
			assignments = append(assignments, sqltext.QuoteName(name)+" = saved."+alias)
		}
	}
	send := func(bulk *database.Bulk, rows load.Source) error {
		return load.NewTuples(table, columns, c.part.Columns).EachBatch(rows, func(values *load.Tuples) error {
			_, err := bulk.Exec(fmt.Sprintf("UPDATE %s AS stored SET %s FROM (%s) AS saved (%s) WHERE %s",
				table.Path(), strings.Join(assignments, ", "), values.Values(), strings.Join(aliases, ", "), strings.Join(matches, " AND ")))
			return err
		})
	}
	return task{
		run: func(bulk *database.Bulk) error { return send(bulk, r.marked(c, c.replaced)) },
		split: func() (tasks []task, err error) {
			err = r.marked(c, c.replaced)(func(row [][]byte) error {
				one := load.Held(cloneRow(row))
				tasks = append(tasks, task{run: func(bulk *database.Bulk) error { return send(bulk, one) }})
				return nil
			})
			return tasks, err
		},
	}
}

// ErrReferredTo stops an undo that would set off a cascade.
var ErrReferredTo = errors.New("rows that the write added cannot be removed, as other rows now refer to them and would change too")

// removals take out the added rows. They set off no cascade, whose rows would be lost.
func (r *Compared) removals(ctx context.Context, c *comparison) (tasks []task, err error) {
	table := c.layout.Table
	ties, err := r.catalog.Ties(ctx, table.Entry)
	if err != nil {
		return nil, err
	}
	err = load.NewTuples(table, c.part.Columns, c.part.Columns).EachBatch(r.file.rowsOf(c.part), func(keys *load.Tuples) error {
		filter := keys.Filter()
		tasks = append(tasks, task{run: func(bulk *database.Bulk) error {
			for _, key := range ties.References {
				if key.OnDelete == schema.Blocks {
					continue
				}
				if found, err := bulk.Exec(referringQuery(table, key, filter)); err != nil {
					return err
				} else if found > 0 {
					return fmt.Errorf("%w: those of %s", ErrReferredTo, key.From.Path())
				}
			}
			_, err := bulk.Exec("DELETE FROM " + table.Path() + " WHERE " + filter)
			return err
		}})
		return nil
	})
	return tasks, err
}

// referringQuery has a row if one that stays refers to a row that the filter finds.
func referringQuery(table *schema.Table, key schema.Reference, filter string) string {
	sql := "SELECT 1 FROM " + key.From.Path() + " WHERE (" + schema.QuotedList(key.Columns) + ") IN (SELECT " +
		schema.QuotedList(key.Referenced) + " FROM " + table.Path() + " WHERE " + filter + ")"
	if key.From.FullPath() == table.FullPath() {
		sql += " AND " + filter + " IS NOT TRUE"
	}
	return sql + " LIMIT 1"
}
