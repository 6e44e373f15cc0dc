package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Write makes dropped things again, puts back the rows that were found missing or changed, and removes those that
// were added. failures are the definitions that could not follow the rows, in sentences.
func (r *Compared) Write(ctx context.Context) (failures []string, err error) {
	if err := r.recreate(ctx); err != nil {
		return nil, err
	}
	var relational, timeSeries []*comparison
	for _, c := range r.parts {
		switch {
		case c.layout.Table == nil:
			return nil, fmt.Errorf("%s could not be made again, as something else has its name or that of a part of it", c.Table)
		case c.Missing+c.Replaced+c.Added == 0:
		case c.isTimeSeries():
			timeSeries = append(timeSeries, c)
		default:
			relational = append(relational, c)
		}
	}
	if err := r.writeRelational(ctx, relational); err != nil {
		return nil, err
	}
	if err := r.writeTimeSeries(ctx, timeSeries); err != nil {
		return nil, err
	}
	return r.finishDefinitions(ctx)
}

// recreate passes over what exists, so that an undo which was cut off can go on.
func (r *Compared) recreate(ctx context.Context) error {
	if !slices.ContainsFunc(r.file.Recreations, func(d schema.Recreation) bool { return d.Before != nil }) {
		return nil
	}
	for _, definition := range r.file.Recreations {
		statements := definition.Before
		if statements != nil && r.catalog.Dialect == sqltext.PostgreSQL {
			statements = slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
		}
		if err := r.run(ctx, statements...); err != nil && !catalog.AlreadyExists(err) {
			return err
		}
	}
	if err := r.findTables(ctx); err != nil {
		return err
	}
	return r.Again(ctx, nil)
}

func (r *Compared) finishDefinitions(ctx context.Context) (failures []string, _ error) {
	const maxFailures, maxPartBytes = 5, 300
	for _, definition := range r.file.Recreations {
		for _, sql := range definition.After {
			err := r.run(ctx, sql)
			refused, isRefused := database.Refusal(err)
			switch {
			case err == nil || catalog.AlreadyExists(err):
			case !isRefused:
				return nil, err
			case len(failures) < maxFailures:
				failures = append(failures, "The rows are back, but this failed, and the same call tries it again: "+
					result.Cut(strings.Join(strings.Fields(sql), " "), maxPartBytes)+" ("+result.Cut(refused.Message, maxPartBytes)+").")
			}
		}
	}
	return failures, nil
}

// run sends statements on one connection, up to the first failure.
func (r *Compared) run(ctx context.Context, statements ...string) error {
	if len(statements) == 0 {
		return nil
	}
	return r.tenant.InBulk(ctx, func(bulk *database.Bulk) error {
		for _, sql := range statements {
			if _, err := bulk.Exec(sql); err != nil {
				return err
			}
		}
		return nil
	})
}
