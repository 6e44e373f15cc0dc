package diagnose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwdb-mcp-server/core/metrics"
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
