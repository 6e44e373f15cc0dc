package diagnose

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const (
	// stepTimeout bounds each kind of reading, so that a frozen node or a huge table leaves time for the rest.
	stepTimeout = 8 * time.Second
	// oldestRowTimeout bounds the search for one table's oldest row.
	oldestRowTimeout = 3 * time.Second

	maxReasonBytes = 300
)

var errSlow = errors.New("the database did not answer in time")

// withStepTimeout gives stepTimeout, or half of the call's remaining time if that is less.
func withStepTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := stepTimeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	return context.WithTimeoutCause(ctx, limit, errSlow)
}

// query fails with the plain cause when time runs out, since the usual advice is for a caller's own SQL.
func query(ctx context.Context, tenant *database.Tenant, sql string, params ...string) ([][]string, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	rows, err := tenant.Query(ctx, sql, params...)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return rows.Values, err
}

// noteMissing is a sentence for Evidence.Missing, or none if err is nil.
func noteMissing(what string, err error) []string {
	if err == nil {
		return nil
	}
	return []string{what + ": " + strings.TrimSuffix(result.Cut(err.Error(), maxReasonBytes), ".") + "."}
}

// readOldestRows looks only at the tables that will be listed.
func readOldestRows(ctx context.Context, tenant *database.Tenant, tables []*storage.Table) []string {
	ctx, cancel := withStepTimeout(ctx)
	defer cancel()
	var failed []string
	var failure error
	for _, t := range storage.Largest(tables) {
		if !t.TimeSeries && t.TimeColumn == "" {
			continue
		}
		// A time-series table's first column is its time.
		sql := "SELECT min(t) FROM " + t.Path() + " AS readings (t)"
		if !t.TimeSeries {
			sql = "SELECT min(" + sqltext.QuoteName(t.TimeColumn) + ") FROM " + t.Path()
		}
		look, cancel := context.WithTimeoutCause(ctx, oldestRowTimeout, errSlow)
		rows, err := query(look, tenant, sql)
		cancel()
		if t.LookedAt = err == nil; err != nil {
			failed, failure = append(failed, t.SQLName()), err
		} else if len(rows) > 0 {
			t.Oldest = rows[0][0]
		}
	}
	return noteMissing("The oldest row of "+result.Cut(strings.Join(failed, ", "), maxReasonBytes), failure)
}

// StorageOfPostgres reads the connection's database.
func StorageOfPostgres(ctx context.Context, cat *catalog.Catalog) (storage.Evidence, error) {
	e := storage.Evidence{Dialect: sqltext.PostgreSQL, Missing: []string{"Free space and growth: PostgreSQL does not give them through SQL."}}
	tables, forbidden, err := cat.StorageOfPostgres(ctx)
	if e.Tables = tables; err != nil {
		return e, err
	}
	if forbidden > 0 {
		e.Missing = append(e.Missing, "Tables that this user may not read: "+strconv.Itoa(forbidden)+".")
	}
	size, err := cat.Tenant.Query(ctx, "SELECT pg_database_size(current_database())")
	if err == nil {
		e.DatabaseBytes, err = strconv.ParseInt(size.Value(), 10, 64)
	}
	e.Missing = append(e.Missing, noteMissing("The database's size", err)...)
	e.Missing = append(e.Missing, readOldestRows(ctx, cat.Tenant, e.Tables)...)
	return e, nil
}
