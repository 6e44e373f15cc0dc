package diagnose_test

import (
	"fmt"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/slowsql"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
	"kwdb-mcp-server/hosts/native/internal/egress"
)

// planted names the column of the slow statement. To record a scene, start three nodes, and run once
//
//	SELECT pg_sleep(4), 1 AS slow_elsewhere    on node 2, and
//	SELECT pg_sleep(0.1), 1 AS slow_elsewhere  on node 3.
//
// Then bring node 3 into the scene's state, and run this test with KWDB_SCENE, and node 1's KWDB_URL and KWDB_ADMIN_URL.
const planted = "slow_elsewhere"

func anyHost(t *testing.T) *egress.Policy {
	policy, err := egress.NewPolicy(nil, egress.Network{})
	mcptest.Must(t, err)
	return policy
}

func open(t *testing.T, session diagnose.Session, adminURL string) diagnose.ClusterAPI {
	clients, err := admin.NewClients(adminURL, anyHost(t))
	mcptest.Must(t, err)
	client, err := clients.For(nil, "")
	mcptest.Must(t, err)
	return diagnose.OpenClusterAPI(t.Context(), client, session)
}

func TestThreeNodes(t *testing.T) {
	for _, c := range []struct {
		scene      string
		statements []string
		stores     int
	}{
		{"healthy", []string{`"count":2`, `"by_node":[{"node_id":2,"count":1,"service_latency_ms":400`, `"nodes":[1,2,3],"notice":"Covers every node`}, 3},
		// The cluster still takes the node for live.
		{"just-frozen", []string{`"service_latency_ms":400`, `"nodes":[1,2],"missed_nodes":[3]`, "Node 3 is missing: no answer in 3s."}, 0},
		{"killed", []string{`"service_latency_ms":400`, `"nodes":[1,2],"missed_nodes":[3]`, "Node 3 is missing: it is unavailable."}, 3},
		{"decommissioned", []string{`"service_latency_ms":400`, `"nodes":[1,2],"notice":"Covers every node`}, 2},
	} {
		t.Run(c.scene, func(t *testing.T) {
			session, adminURL := scene(t, c.scene)
			api := open(t, session, adminURL)
			byNode, coverage := api.Statements(t.Context())
			envelope, err := coverage.Envelope(slowsql.Request{Search: planted}.Rank(byNode), result.Budget{Rows: 10, Bytes: 9000})
			mcptest.Must(t, err)
			mcptest.Contains(t, string(envelope), append(c.statements, `"internal":false,"node_id":2`)...)
			if c.stores > 0 {
				checkStores(t, api, c.stores, c.scene == "killed")
			}
		})
	}
}

func checkStores(t *testing.T, api diagnose.ClusterAPI, count int, isThirdDown bool) {
	stores, err := api.Stores(t.Context())
	mcptest.Must(t, err)
	stores, err = api.WithHistory(t.Context(), stores)
	mcptest.Must(t, err)
	mcptest.Equal(t, len(stores), count)
	for _, store := range stores {
		report := storage.Judge(storage.Evidence{Now: api.Now, Stores: []storage.Store{store}}).Stores[0]
		mcptest.Above(t, report.UsedBytes, 0)
		mcptest.Above(t, report.FreeBytes, 0)
		mcptest.Above(t, report.CapacityBytes, report.UsedBytes+report.FreeBytes)
		if isThirdDown && store.Node == 3 {
			mcptest.Contains(t, report.Outlook, "node 3 is not reporting")
			continue
		}
		mcptest.Lacks(t, report.Outlook, "Unknown")
		mcptest.Above(t, len(store.UsedHistory), 0)
		mcptest.Above(t, len(store.FreeHistory), 0)
	}
}

func TestAnotherClustersAPIIsNotRead(t *testing.T) {
	session, adminURL := scene(t, "healthy")
	session.ClusterID = "another"
	byNode, coverage := open(t, session, adminURL).Statements(t.Context())
	mcptest.Contains(t, fmt.Sprint(len(byNode), " ", coverage.Unlisted), "0 the admin API", "is not this cluster's")
}
