package transport

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// BenchmarkStdioCall compares one call's round trip with mcp-go's own stdio server.
func BenchmarkStdioCall(b *testing.B) {
	library := func(ctx context.Context, s *server.MCPServer, in io.Reader, out io.Writer) error {
		return server.NewStdioServer(s).Listen(ctx, in, out)
	}
	for _, rows := range []int{1, 1000} {
		const row = `{"id":1,"ts":"2026-05-01T00:30:00Z","meter":"m-0001","kwh":1.25}`
		text := `{"rows":[` + strings.Repeat(row+",", rows-1) + row + "]}"
		s := server.NewMCPServer("bench", "1")
		s.AddTool(mcp.NewTool("rows"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := mcp.NewToolResultText(text)
			result.RawStructuredContent = []byte(text)
			return result, nil
		})
		for name, serve := range map[string]func(context.Context, *server.MCPServer, io.Reader, io.Writer) error{"ours": ServeStdio, "mcp-go": library} {
			b.Run(fmt.Sprintf("%d rows/%s", rows, name), func(b *testing.B) {
				inR, inW := io.Pipe()
				outR, outW := io.Pipe()
				done := make(chan error)
				go func() { done <- serve(b.Context(), s, inR, outW) }()
				answers := bufio.NewReaderSize(outR, 1<<20)
				for id := 0; b.Loop(); id++ {
					_, _ = io.WriteString(inW, callTool(id, "rows")+"\n")
					if line, err := answers.ReadSlice('\n'); err != nil || len(line) < 2*len(text) {
						b.Fatalf("got %.200s, %v", line, err)
					}
				}
				_ = inW.Close()
				if err := <-done; err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
