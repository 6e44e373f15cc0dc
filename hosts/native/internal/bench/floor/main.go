// Command floor is the least that a server on mcp-go and pgx can do for a read: no classifier, no
// transaction, no types and no budget. The benchmark measures the product against it.
package main

import (
	"context"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/result"
)

func main() {
	var conn *pgconn.PgConn // one is enough, as the benchmark waits for each answer
	s := server.NewMCPServer("floor", "1")
	s.AddTool(mcp.NewTool("read-query", mcp.WithString("sql")), func(ctx context.Context, request mcp.CallToolRequest) (_ *mcp.CallToolResult, err error) {
		if conn == nil {
			if conn, err = pgconn.Connect(ctx, os.Args[1]); err != nil {
				return nil, err
			}
		}
		text, err := rowsAsJSON(conn.ExecParams(ctx, request.GetString("sql", ""), nil, nil, nil, nil))
		return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(text))}, RawStructuredContent: text}, err
	})
	if err := server.ServeStdio(s); err != nil {
		log.Fatal(err)
	}
}

func rowsAsJSON(rows *pgconn.ResultReader) ([]byte, error) {
	text := []byte(`{"rows":[`)
	for separator := "{"; rows.NextRow(); separator = ",{" {
		text = append(text, separator...)
		for i, value := range rows.Values() {
			text = append(result.AppendString(text, rows.FieldDescriptions()[i].Name), ':')
			text = append(result.AppendString(text, value), ',')
		}
		text[len(text)-1] = '}'
	}
	_, err := rows.Close()
	return append(text, "]}"...), err
}
