package diagnose

import (
	"context"
	"slices"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/storage"
)

// Stores lists every store that the cluster remembers. It needs no admin role.
func (api ClusterAPI) Stores(ctx context.Context) ([]storage.Store, error) {
	body, err := api.get(ctx, "/_status/nodes")
	if err != nil {
		return nil, err
	}
	return storage.ParseStores(body)
}

// WithHistory drops the stores of decommissioned nodes, and adds the history of the rest. After
// a failure it asks no more, and returns that failure beside the stores.
func (api ClusterAPI) WithHistory(ctx context.Context, stores []storage.Store) (members []storage.Store, err error) {
	err = api.Err
	for _, store := range stores {
		at := slices.IndexFunc(api.Nodes, func(n metrics.Node) bool { return n.ID == store.Node })
		if isDecommissioned := api.Err == nil && at < 0; isDecommissioned {
			continue
		}
		store.Down = at >= 0 && api.Nodes[at].IsDown()
		if err == nil && !store.Down {
			err = api.readHistory(ctx, &store, storage.HistoryWindow(api.Now))
			if finer, isYoung := store.FinerWindow(api.Now); err == nil && isYoung {
				err = api.readHistory(ctx, &store, finer)
			}
		}
		store.NoHistory = err != nil
		members = append(members, store)
	}
	return members, err
}

func (api ClusterAPI) readHistory(ctx context.Context, store *storage.Store, window metrics.Window) error {
	series, err := api.client.Query(ctx, window, store.HistoryQueries())
	if err == nil {
		store.UsedHistory, store.FreeHistory = series[0].Points, series[1].Points
	}
	return err
}
