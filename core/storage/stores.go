package storage

import (
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"kwdb-mcp-server/core/metrics"
)

// Store is what is known of one store. Sizes are bytes.
type Store struct {
	Node, ID             int
	Capacity, Free, Used int64
	// Updated is when its node last reported the sizes, and Down that the cluster has lost the node.
	Updated time.Time
	Down    bool

	UsedHistory, FreeHistory []metrics.Point
	// NoHistory says that the histories could not be read, which is not the same as their being empty.
	NoHistory bool
}

// ParseStores reads the reply of /_status/nodes.
func ParseStores(body []byte) ([]Store, error) {
	var reply struct {
		Nodes []struct {
			Desc          struct{ NodeID int }
			UpdatedAt     int64 `json:",string"`
			StoreStatuses []struct {
				Desc struct {
					StoreID  int
					Capacity struct {
						Capacity  int64 `json:",string"`
						Available int64 `json:",string"`
						Used      int64 `json:",string"`
					}
				}
			}
		}
	}
	if json.Unmarshal(body, &reply) != nil || len(reply.Nodes) == 0 {
		return nil, errors.New("the admin API's list of nodes is not KWDB's")
	}
	var stores []Store
	for _, node := range reply.Nodes {
		for _, status := range node.StoreStatuses {
			space := status.Desc.Capacity
			stores = append(stores, Store{
				Node: node.Desc.NodeID, ID: status.Desc.StoreID, Updated: time.Unix(0, node.UpdatedAt),
				Capacity: space.Capacity, Free: space.Available, Used: space.Used,
			})
		}
	}
	return stores, nil
}

const (
	// historySpan holds several of the 10-day partitions by which a retention frees space.
	historySpan  = 30 * day
	coarseSample = 2 * time.Hour
	fineSamples  = 120
)

// HistoryWindow is the window to ask for first.
func HistoryWindow(now time.Time) metrics.Window {
	return metrics.Recent(now.UnixMilli(), historySpan, coarseSample)
}

// FinerWindow is the window to ask for next, if the first showed the store to be too young for its samples.
func (s Store) FinerWindow(now time.Time) (metrics.Window, bool) {
	age := coarseSample
	if len(s.UsedHistory) > 0 {
		age = now.Sub(time.Unix(0, s.UsedHistory[0].Nanos))
	}
	// KWDB counts a store's files once a minute.
	return metrics.Recent(now.UnixMilli(), age, max(age/fineSamples, time.Minute)), age < day+2*coarseSample
}

// HistoryQueries ask for UsedHistory and FreeHistory. Each takes the store at its smallest in a sample,
// which leaves out the logs and compactions that come and go.
func (s Store) HistoryQueries() []metrics.Query {
	source := []string{strconv.Itoa(s.ID)}
	return []metrics.Query{
		{Name: "cr.store.capacity.used", Downsampler: metrics.Min, SourceAggregator: metrics.Sum, Sources: source},
		{Name: "cr.store.capacity.available", Downsampler: metrics.Max, SourceAggregator: metrics.Sum, Sources: source},
	}
}
