package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

// refusedCall gives the protocol error that a call must end in.
func refusedCall(t *testing.T, c *mcptest.Client, tool, arguments string) string {
	t.Helper()
	answer, err := c.Try(t.Context(), tool, arguments)
	if err == nil {
		t.Fatalf("%.100s was called: %s", tool, answer.Text)
	}
	return err.Error()
}

func withoutTransport(t *testing.T, uri string) *mcpserver.Server {
	options := mcpserver.DefaultOptions()
	mcptest.Unguarded(&options)
	options.Database.DefaultURI = uri
	server, err := mcpserver.New(options)
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

// audited sends the audit file and the debug log to one file, whose text it gives.
func audited(t *testing.T) (option mcptest.Option, text func() string) {
	path := filepath.Join(t.TempDir(), "calls.jsonl")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	option = func(o *mcpserver.Options) {
		o.HistoryFile, o.Logger = path, slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	return option, func() string {
		content, err := os.ReadFile(path)
		must(t, err)
		return string(content)
	}
}

func TestCallsOfWithheldAndUnknownToolsAreRefusedAndRecorded(t *testing.T) {
	for _, revision := range []string{mcp.ProtocolVersion20251125, mcp.ProtocolVersion20260728} {
		audit, file := audited(t)
		url := mcptest.ServeHTTP(t, mcptest.Demo(t), transport.HTTPOptions{Access: twoTokens}, audit,
			func(o *mcpserver.Options) { o.Tools = []string{"read-query", "write-query", "query-history"} })
		options := bearing("token-to-read")
		options.Revision = revision
		c := mcptest.Connect(t, url, options)
		for _, refused := range [][2]string{
			{"write-query", "this token is read-only"},
			{"plot-query", "(--tools)"},
			{"write_query", `no tool "write_query"; the tools are read-query, query-history.`},
			{"withheld", `no tool "withheld"`},
		} {
			contains(t, refusedCall(t, c, refused[0], mcptest.SQL("DROP TABLE absent")), refused[1])
			last := historyOf(c, `{}`).Calls[0]
			equal(t, fmt.Sprint(last.Tool, " ", last.Outcome, " ", last.Caller, " ", last.Statement), refused[0]+" refused read-token DROP TABLE absent")
			contains(t, last.Error, refused[1])
		}
		equal(t, strings.Count(file(), `"outcome":"refused"`), 4)
		metrics := fetch(t, http.MethodGet, strings.TrimSuffix(url, "/mcp")+"/metrics", "")
		contains(t, metrics, `{outcome="refused",tool="unknown"} 2`, `{outcome="refused",tool="write-query"} 1`)
	}
}

func TestNoArgumentLeaksItsSecret(t *testing.T) {
	audit, file := audited(t)
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters), audit)
	var said string
	for _, secret := range []string{"postgres://u:HUSH@h/db", "postgresql://u:HUSH.HUSH.HUSH@db.example.com:26257/db", "host=h password=HUSH",
		strings.Repeat("x", 1460) + "postgres://u:HUSH" + strings.Repeat("y", 60) + "@h/db"} {
		encoded, err := json.Marshal(secret)
		must(t, err)
		quoted := strings.ReplaceAll(string(encoded), "/", `\/`)
		listInText, err := json.Marshal("[" + quoted + "]")
		must(t, err)
		for _, params := range []string{"[" + quoted + "]", "[[" + quoted + "]]", `[{"dsn":` + quoted + `}]`, string(listInText), `[{"password": "HUSH"}]`} {
			said += c.Read("SELECT $1::int", `"params":`+params).Fails().Text
			said += c.Write("INSERT INTO meters VALUES ($1)", `"params":`+params).Fails().Text
		}
		said += c.Call("describe-schema", `{"table":`+quoted+`}`).Fails().Text
		said += c.Call("describe-schema", `{"database":`+quoted+`}`).Fails().Text
		said += c.Call("find-gaps", `{"table":`+quoted+`,"interval":"1h"}`).Fails().Text
		said += c.Call("check-health", `{"last":`+quoted+`}`).Fails().Text
		said += c.Call("query-metrics", `{"metric_names":[`+quoted+`]}`).Fails().Text
		said += refusedCall(t, c, secret, `{}`)
	}
	said += c.Read("SELECT $1::int AS password", `"params":["HUSH"]`).Fails().Text
	for line := range strings.Lines(said + file() + c.Call("query-history", `{"limit":1000}`).Text) {
		if at := strings.Index(strings.ToUpper(line), "HUSH"); at >= 0 {
			t.Errorf("a secret is in: %s", line[max(0, at-200):min(len(line), at+100)])
		}
	}

	c.Read("SELECT $1::text, $2::numeric", `"params":["postgres://u:HUSH@h/db", 1.50]`).OK()
	equal(t, string(historyOf(c, `{}`).Calls[0].Arguments["params"]), `["postgres://u:***@h/db",1.50]`)
}

func TestLongNamesAreNotEchoed(t *testing.T) {
	audit, file := audited(t)
	url := mcptest.Serve(t, mcptest.Demo(t), audit)
	long := strings.Repeat("n", 1<<20)
	modernMeta := `"_meta":{"` + mcp.MetaKeyProtocolVersion + `":"` + long + `"}`
	requests := map[string]string{
		`"id":1,"method":"` + long + `"`:                                                "not found",
		`"id":"` + long + `","method":"ping"`:                                           "an id must be at most 256 bytes",
		`"id":1,"method":"tools/call","params":{"name":"` + long + `"}`:                 "there is no tool",
		`"id":1,"method":"prompts/get","params":{"name":"` + long + `"}`:                "not found",
		`"id":1,"method":"resources/read","params":{"uri":"x://` + long + `"}`:          `"error"`,
		`"id":1,"method":"resources/read","params":{"uri":"kwdb://table/` + long + `"}`: `"error"`,
		`"id":1,"method":"tools/list","params":{` + modernMeta + `}`:                    `"error"`,
		`"id":1,"method":"tools/call","params":{"name":"read-query","arguments":{"sql":"SELECT pg_sleep(0.6)"},"_meta":{"progressToken":"` + long + `"}}`: "success",
	}
	server := withoutTransport(t, mcptest.Demo(t))
	for members, want := range requests {
		message := `{"jsonrpc":"2.0",` + members + `}`
		var overStdio strings.Builder
		must(t, transport.ServeStdio(t.Context(), server.MCP, strings.NewReader(message), &overStdio))
		for _, answer := range []string{overStdio.String(), fetch(t, http.MethodPost, url, message)} {
			if contains(t, answer, want); len(answer) > 5000 {
				t.Errorf("%.60s got %d bytes: %.200s", members, len(answer), answer)
			}
		}
	}
	modern := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"x","_meta":{"` + mcp.MetaKeyProtocolVersion + `":"2026-07-28"}}}`
	for _, header := range []string{mcp.HeaderProtocolVersion, mcp.HeaderMethod, mcp.HeaderName, mcp.HeaderSessionID, "Origin", "X-Database-URI"} {
		answer := fetch(t, http.MethodPost, url, modern, mcp.HeaderProtocolVersion+": 2026-07-28", mcp.HeaderMethod+": tools/call", header+": http://localhost/"+long[:500_000])
		if len(answer) > 5000 {
			t.Errorf("a long %s got %d bytes", header, len(answer))
		}
	}
	lacks(t, file(), long[:5000])
}
