package diagnose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/slowsql"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// answerTimeout is the most that a frozen node may cost a request.
const answerTimeout = 3 * time.Second

var errSilent = fmt.Errorf("no answer in %s", answerTimeout)

// Session is where a tenant's SQL runs, and as whom.
type Session struct {
	ClusterID string
	Node      int
	IsAdmin   bool
	// Now is by the node's clock.
	Now time.Time
}

// ReadSession needs KWDB.
func ReadSession(ctx context.Context, tenant *database.Tenant) (Session, error) {
	rows, err := tenant.Query(ctx, "SELECT kwdb_internal.cluster_id(), node_id, kwdb_internal.is_admin(), now() FROM kwdb_internal.node_build_info LIMIT 1")
	if err != nil || len(rows.Values) == 0 {
		return Session{}, cmp.Or(err, errors.New("the node did not give its id"))
	}
	row := rows.Values[0]
	node, nodeErr := strconv.Atoi(row[1])
	now, timeErr := time.Parse(time.RFC3339Nano, row[3])
	return Session{ClusterID: row[0], Node: node, IsAdmin: row[2] == "true", Now: now}, cmp.Or(nodeErr, timeErr)
}

// ClusterAPI is the admin API of a session's cluster.
type ClusterAPI struct {
	Session
	// Err is why the API cannot be had. The methods then say so, and send nothing.
	Err error
	// Nodes leaves out the decommissioned ones.
	Nodes  []metrics.Node
	client *admin.Client
}

// OpenClusterAPI lists the nodes. It refuses the API of another cluster, to which the default port may lead.
func OpenClusterAPI(ctx context.Context, client *admin.Client, session Session) ClusterAPI {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errSilent)
	defer cancel()
	api := ClusterAPI{Session: session, client: client}
	body, err := client.Get(ctx, "/_admin/v1/cluster")
	var reply struct{ ClusterID string }
	switch {
	case err != nil:
		api.Err = err
	case json.Unmarshal(body, &reply) != nil || reply.ClusterID != session.ClusterID:
		api.Err = fmt.Errorf("the admin API at %s is not this cluster's. Give the right one with --admin-base-url", client.URL())
	default:
		api.Nodes, api.Err = client.Nodes(ctx)
	}
	api.Nodes = slices.DeleteFunc(api.Nodes, func(n metrics.Node) bool { return n.State == metrics.NodeDecommissioned })
	return api
}

func (api ClusterAPI) get(ctx context.Context, path string) ([]byte, error) {
	if api.Err != nil {
		return nil, api.Err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errSilent)
	defer cancel()
	return api.client.Get(ctx, path)
}

// Statements asks for each node's statistics apart. Asked for all at once, KWDB waits for a frozen
// node, and leaves out a dead one with no word.
func (api ClusterAPI) Statements(ctx context.Context) (map[int][]slowsql.Statement, slowsql.Coverage) {
	byNode, coverage := map[int][]slowsql.Statement{}, slowsql.Coverage{Missed: map[int]string{}}
	if api.Err != nil {
		coverage.Unlisted = api.Err.Error()
		return byNode, coverage
	}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, node := range api.Nodes {
		asking.Go(func() {
			statements, err := api.statementsOf(ctx, node)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				coverage.Missed[node.ID] = err.Error()
				return
			}
			byNode[node.ID] = statements
			coverage.Add(node.ID)
		})
	}
	asking.Wait()
	return byNode, coverage
}

func (api ClusterAPI) statementsOf(ctx context.Context, node metrics.Node) ([]slowsql.Statement, error) {
	if node.IsDown() {
		return nil, fmt.Errorf("it is %s", node.State)
	}
	body, err := api.get(ctx, "/_status/statements?node_id="+strconv.Itoa(node.ID))
	if errors.Is(err, errSilent) {
		return nil, errSilent // without the advice about the admin port, which has just answered
	} else if err != nil {
		return nil, err
	}
	return slowsql.ParseReply(body)
}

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
