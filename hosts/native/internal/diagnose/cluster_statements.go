package diagnose

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/slowsql"
)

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
