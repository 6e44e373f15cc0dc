package storage

import (
	"encoding/json"
	"errors"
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
