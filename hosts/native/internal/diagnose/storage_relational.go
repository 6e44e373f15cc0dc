package diagnose

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// measureRelational goes by ranges. The admin API's size of a table is 0 if the table shares its range.
func measureRelational(ctx context.Context, tenant *database.Tenant, session Session, tables []*storage.Table) error {
	if !session.IsAdmin {
		return errors.New("they need the admin role")
	}
	ctx, cancel := withStepTimeout(ctx)
	defer cancel()
	rows, err := query(ctx, tenant, `SELECT start_pretty, end_pretty, encode(start_key, 'hex'), array_length(replicas, 1)
FROM kwdb_internal.ranges_no_leases LIMIT ALL`)
	if err != nil {
		return err
	}
	rangeOf := func(r []string) storage.Range { return storage.Range{Start: r[0], End: r[1]} }
	rows = slices.DeleteFunc(rows, func(r []string) bool { return !rangeOf(r).Holds(tables) })
	keys := make([]string, len(rows))
	for i, r := range rows {
		keys[i] = r[2]
	}
	// A range that a new time-series table has split forgets its key_bytes, and keeps its live_bytes.
	sizes, err := query(ctx, tenant, `SELECT greatest((stats->>'key_bytes')::INT8 + (stats->>'val_bytes')::INT8, (stats->>'live_bytes')::INT8)
FROM (SELECT n, kwdb_internal.range_stats(decode(k, 'hex')) AS stats FROM unnest(string_to_array($1::STRING, ',')) WITH ORDINALITY AS starts (k, n))
ORDER BY n LIMIT ALL`, strings.Join(keys, ","))
	for i, size := range sizes {
		bytes, bytesErr := strconv.ParseInt(size[0], 10, 64)
		replicas, replicasErr := strconv.ParseInt(rows[i][3], 10, 64)
		if err := cmp.Or(bytesErr, replicasErr); err != nil {
			return err
		}
		measured := rangeOf(rows[i])
		measured.Bytes = bytes * replicas
		measured.AddTo(tables)
	}
	return err
}
