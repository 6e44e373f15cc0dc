package history_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/history"
)

func TestLogKeepsTheLastThousandInBoundedBytes(t *testing.T) {
	var log history.Log
	long := strings.Repeat("电", 20000)
	for n := range 1200 {
		log.Add("a", history.Entry{Tool: strconv.Itoa(n), Caller: long, Client: long, Statement: long, Error: long,
			Arguments: map[string]json.RawMessage{"params": json.RawMessage(`"` + long + `"`)}})
	}
	calls := log.Find("a", history.Filter{})
	mcptest.Equal(t, len(calls), 1000)
	mcptest.Equal(t, calls[0].Tool+" "+calls[999].Tool, "200 1199")
	encoded, err := json.Marshal(calls)
	mcptest.Must(t, err)
	mcptest.AtMost(t, len(encoded), 7<<20)
	mcptest.Equal(t, calls[0].Cut, true)
	mcptest.Equal(t, len(log.Find("a", history.Filter{After: calls[997].ID})), 2)
}

func TestATornLineSpoilsNoLaterOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.jsonl")
	mcptest.Must(t, os.WriteFile(path, []byte(`{"version":1,"to`), 0o644))
	file, err := history.OpenFile(path)
	mcptest.Must(t, err)
	defer file.Close()
	mcptest.Must(t, file.Append("u@h:1/d", history.Entry{Tool: "first"}))
	mcptest.Must(t, file.Append("u@h:1/d", history.Entry{Tool: "second"}))

	text, err := os.ReadFile(path)
	mcptest.Must(t, err)
	const line = `{"version":1,"database":"u@h:1/d","id":0,"time":"0001-01-01T00:00:00Z","caller":"","tool":"TOOL","duration_ms":0,"rows":0,"outcome":""}` + "\n"
	mcptest.Equal(t, string(text), `{"version":1,"to`+"\n"+strings.Replace(line, "TOOL", "first", 1)+strings.Replace(line, "TOOL", "second", 1))
	info, err := os.Stat(path)
	mcptest.Must(t, err)
	mcptest.Equal(t, info.Mode().Perm(), 0o600)
}
