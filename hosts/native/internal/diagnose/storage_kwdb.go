package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const storesSQL = `SELECT node_id, store_id, capacity, available, used, updated_at
FROM kwdb_internal.kv_store_status JOIN kwdb_internal.kv_node_status USING (node_id) ORDER BY store_id`

// StorageOfKWDB reads the stores, and the tables of one database or, for "", of all. It fails only if it can list neither.
// What cannot be read is noted, and costs nothing else.
func StorageOfKWDB(ctx context.Context, cat *catalog.Catalog, session Session, openAPI func() ClusterAPI, databaseName string) (storage.Evidence, error) {
	e := storage.Evidence{Now: session.Now, Dialect: sqltext.KWDB, WholeCluster: session.IsAdmin && databaseName == ""}
	var missingOfStores []string
	var readingStores sync.WaitGroup
	readingStores.Go(func() { e.Stores, missingOfStores = readStores(ctx, cat.Tenant, openAPI()) })

	all, err := listTables(ctx, cat, databaseName)
	e.Tables = slices.DeleteFunc(slices.Clone(all), func(t *storage.Table) bool { return databaseName != "" && t.Database != databaseName })
	e.Missing = noteMissing("The tables", err)
	if !session.IsAdmin {
		e.Missing = append(e.Missing, "Any tables on which this user has no privilege.")
	}
	if slices.ContainsFunc(e.Tables, func(t *storage.Table) bool { return !t.TimeSeries }) {
		e.Missing = append(e.Missing, noteMissing("The sizes of relational tables", measureRelational(ctx, cat.Tenant, session, all))...)
	}
	e.Missing = append(e.Missing, measureTimeSeries(ctx, cat, e.Tables)...)
	e.Missing = append(e.Missing, readOldestRows(ctx, cat.Tenant, e.Tables)...)

	readingStores.Wait()
	e.Missing = append(missingOfStores, e.Missing...)
	if len(e.Stores) > 0 {
		return e, nil
	}
	return e, err
}

func listTables(ctx context.Context, cat *catalog.Catalog, databaseName string) ([]*storage.Table, error) {
	ctx, cancel := withStepTimeout(ctx)
	defer cancel()
	tables, err := cat.StorageOfKWDB(ctx, databaseName)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return tables, nil
}

// readStores prefers the admin API, which tells any user, to SQL, which tells only an administrator.
func readStores(ctx context.Context, tenant *database.Tenant, api ClusterAPI) ([]storage.Store, []string) {
	ctx, cancel := withStepTimeout(ctx)
	defer cancel()
	stores, err := api.Stores(ctx)
	if err != nil && api.IsAdmin {
		stores, err = storesBySQL(ctx, tenant)
	}
	if err != nil && api.Err != nil && !api.IsAdmin {
		return nil, noteMissing("The stores, which need the admin role or the admin API", err)
	} else if err != nil {
		return nil, append(noteMissing("The stores", err), downNodes(api)...)
	}
	stores, err = api.WithHistory(ctx, stores)
	return stores, noteMissing("Growth", err)
}

// downNodes names the likely cause when KWDB does not answer: it waits for a frozen node.
func downNodes(api ClusterAPI) (sentences []string) {
	for _, node := range api.Nodes {
		if node.IsDown() {
			sentences = append(sentences, fmt.Sprintf("Node %d, which is %s. Run check-health.", node.ID, node.State))
		}
	}
	return sentences
}

func storesBySQL(ctx context.Context, tenant *database.Tenant) ([]storage.Store, error) {
	rows, err := query(ctx, tenant, storesSQL)
	stores := make([]storage.Store, len(rows))
	for i, r := range rows {
		var numbers [5]int64
		for n := range numbers {
			if numbers[n], err = strconv.ParseInt(r[n], 10, 64); err != nil {
				return nil, err
			}
		}
		stores[i] = storage.Store{Node: int(numbers[0]), ID: int(numbers[1]), Capacity: numbers[2], Free: numbers[3], Used: numbers[4]}
		if stores[i].Updated, err = time.Parse(time.RFC3339Nano, r[5]+"Z"); err != nil {
			return nil, err
		}
	}
	return stores, err
}
