//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestSDKSurface(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, revision string) {
		ctx := bounded(t)
		session := connect(t, reach(t, r, mcptest.Postgres(t, meters), writeToken), revision, nil)
		mcptest.Contains(t, toolNames(t, session), "read-query", "write-query")

		read, err := session.CallTool(ctx, sqlCall("read-query", metersQuery))
		mcptest.Must(t, err)
		structured, err := json.Marshal(read.StructuredContent)
		mcptest.Must(t, err)
		hasMeters(t, structured)
		hasMeters(t, []byte(read.Content[0].(*mcp.TextContent).Text))
		mcptest.Contains(t, fails(t, session, sqlCall("read-query", "SELECT * FROM absent")), "42P01")

		table, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "kwdb://table/meters"})
		mcptest.Must(t, err)
		mcptest.Contains(t, table.Contents[0].Text, `"meters"`, `"id"`)
		_, err = session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "kwdb://table/absent"})
		missing, ok := errors.AsType[*jsonrpc.Error](err)
		if !ok {
			t.Fatalf("a missing resource gave %v", err)
		}
		mcptest.Equal(t, missing.Code, map[string]int64{oldRevision: -32002, newRevision: -32602}[revision])

		guide, err := session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "syntax_guide"})
		mcptest.Must(t, err)
		mcptest.Contains(t, guide.Messages[0].Content.(*mcp.TextContent).Text, "CREATE TS DATABASE")

		completed, err := session.Complete(ctx, &mcp.CompleteParams{
			Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: "kwdb://table/{table_name}"},
			Argument: mcp.CompleteParamsArgument{Name: "table_name", Value: "met"},
		})
		mcptest.Must(t, err)
		mcptest.Equal(t, strings.Join(completed.Completion.Values, ","), "meters")
	})
}

func TestSDKConfirmation(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, revision string) {
		database := mcptest.Postgres(t, meters)
		actions, questions := make(chan string, 1), make(chan string, 8)
		session := connect(t, reach(t, r, database, writeToken), revision, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				questions <- question.Params.Message
				select {
				case action := <-actions:
					return &mcp.ElicitResult{Action: action}, nil
				default:
					return nil, errors.New("asked twice")
				}
			},
		})
		expect := func(tables string) {
			t.Helper()
			if len(questions) != 1 {
				t.Fatalf("asked %d times", len(questions))
			}
			mcptest.Contains(t, <-questions, "DROP TABLE meters")
			mcptest.Equal(t, mcptest.Exec(t, database, "SELECT count(*) FROM pg_tables WHERE tablename = 'meters'"), tables)
		}
		for _, action := range []string{"decline", "cancel"} {
			actions <- action
			mcptest.Contains(t, fails(t, session, sqlCall("write-query", "DROP TABLE meters")), "declined")
			expect("1")
		}
		actions <- "accept"
		mcptest.Contains(t, succeeds(t, session, sqlCall("write-query", "DROP TABLE meters")), "write_result")
		expect("0")
	})
}

// lockMeters makes every read of meters wait until unlock is called.
func lockMeters(t *testing.T, database string) (unlock func()) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), database)
	mcptest.Must(t, err)
	unlock = func() { _ = conn.Close(context.Background()) }
	_, err = conn.Exec(t.Context(), "BEGIN; LOCK TABLE meters").ReadAll()
	mcptest.Must(t, err)
	return unlock
}

// The read cannot end before two notifications have arrived, so they are not held back until the answer.
func TestSDKProgress(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, revision string) {
		database := mcptest.Postgres(t, meters)
		unlock := lockMeters(t, database)
		reports := make(chan *mcp.ProgressNotificationParams, 1000)
		session := connect(t, reach(t, r, database, writeToken), revision, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
				if reports <- n.Params; len(reports) == 2 {
					unlock()
				}
			},
		})
		call := sqlCall("read-query", metersQuery)
		call.Meta = mcp.Meta{"progressToken": "slow-read"}
		hasMeters(t, []byte(succeeds(t, session, call)))
		first, second := <-reports, <-reports
		mcptest.Equal(t, fmt.Sprint(first.ProgressToken), "slow-read")
		mcptest.Above(t, second.Progress, first.Progress)
	})
}

func TestSDKCancellation(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route, revision string) {
		database := mcptest.Postgres(t, meters)
		defer lockMeters(t, database)()
		session := connect(t, reach(t, r, database, writeToken, "--query-timeout", "1h"), revision, nil)
		waiting := func(count string) func() bool {
			return func() bool {
				return mcptest.Exec(t, database, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == count
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { _, _ = session.CallTool(ctx, sqlCall("read-query", metersQuery)) }()
		mcptest.Eventually(t, "the read waits in the database", waiting("1"))
		cancel()
		mcptest.Eventually(t, "the database has stopped it", waiting("0"))
		mcptest.Contains(t, succeeds(t, session, sqlCall("read-query", "SELECT 6 * 7 AS n")), `{"n":42}`)
	})
}

func TestSDKBearerToken(t *testing.T) {
	each(t, []route{overHTTP, overSSE, overBridge}, func(t *testing.T, r route, revision string) {
		database := mcptest.Postgres(t, meters)
		for _, token := range []string{"", "wrong-token"} {
			session, err := dial(t, reach(t, r, database, token), revision, nil)
			if err == nil {
				session.Close()
				t.Fatalf("the token %q was let in", token)
			}
			mcptest.Contains(t, err.Error(), "Unauthorized")
		}

		const insert = "INSERT INTO meters VALUES (2, 'new')"
		reader := connect(t, reach(t, r, database, readToken), revision, nil)
		mcptest.Lacks(t, toolNames(t, reader), "write-query")
		if answer, err := reader.CallTool(bounded(t), sqlCall("write-query", insert)); err == nil && !answer.IsError {
			t.Error("the read token could call write-query")
		}
		hasMeters(t, []byte(succeeds(t, reader, sqlCall("read-query", metersQuery))))

		succeeds(t, connect(t, reach(t, r, database, writeToken), revision, nil), sqlCall("write-query", insert))
		mcptest.Equal(t, mcptest.Exec(t, database, "SELECT count(*) FROM meters"), "3")
	})
}
