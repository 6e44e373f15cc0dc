package diagnose_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/diagnose"
)

// exchange is a line of a recording, after the first, which is the session. One with no Status got no answer.
type exchange struct {
	Request string          `json:"request"`
	Status  int             `json:"status,omitzero"`
	Reply   json.RawMessage `json:"reply,omitzero"`
}

func requestOf(r *http.Request) (text string, body []byte) {
	body, _ = io.ReadAll(r.Body)
	return strings.TrimSpace(r.Method + " " + r.URL.RequestURI() + " " + string(body)), body
}

// scene gives the session and the admin URL of a cluster in some state: a replay, or with KWDB_SCENE
// set to its name, a recorder in front of the cluster at KWDB_URL and KWDB_ADMIN_URL.
func scene(t *testing.T, name string) (session diagnose.Session, adminURL string) {
	path := "../../../../testdata/admin/cluster-" + name + ".jsonl"
	if os.Getenv("KWDB_SCENE") == name {
		return record(t, path)
	}
	content, err := os.ReadFile(path)
	mcptest.Must(t, err)
	decoder := json.NewDecoder(bytes.NewReader(content))
	mcptest.Must(t, decoder.Decode(&session))
	recorded := map[string]exchange{}
	for decoder.More() {
		var e exchange
		mcptest.Must(t, decoder.Decode(&e))
		recorded[e.Request] = e
	}
	return session, serve(t, func(r *http.Request) exchange {
		request, _ := requestOf(r)
		e, ok := recorded[request]
		if !ok {
			t.Errorf("not in %s: %s", path, request)
		}
		return e
	})
}

func serve(t *testing.T, answer func(*http.Request) exchange) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := answer(r)
		if e.Status == 0 {
			<-r.Context().Done()
			return
		}
		w.WriteHeader(e.Status)
		_, _ = w.Write(e.Reply)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func record(t *testing.T, path string) (diagnose.Session, string) {
	tenants, err := database.Open(database.Options{DefaultURI: os.Getenv("KWDB_URL"), MaxConnections: 1, Policy: anyHost(t)})
	mcptest.Must(t, err)
	defer tenants.Close()
	tenant, err := tenants.For("")
	mcptest.Must(t, err)
	session, err := diagnose.ReadSession(t.Context(), tenant)
	mcptest.Must(t, err)

	var mu sync.Mutex
	var lines []string
	t.Cleanup(func() {
		if slices.Sort(lines); !t.Failed() {
			mcptest.Must(t, os.WriteFile(path, []byte(line(t, session)+strings.Join(lines, "")), 0o600))
		}
	})
	return session, serve(t, func(r *http.Request) exchange {
		e := forward(t, r)
		mu.Lock()
		defer mu.Unlock()
		lines = append(lines, line(t, e))
		return e
	})
}

func line[T any](t *testing.T, value T) string {
	encoded, err := result.Marshal(value)
	mcptest.Must(t, err)
	return string(encoded) + "\n"
}

func forward(t *testing.T, r *http.Request) exchange {
	text, body := requestOf(r)
	request, err := http.NewRequestWithContext(r.Context(), r.Method, os.Getenv("KWDB_ADMIN_URL")+r.URL.RequestURI(), bytes.NewReader(body))
	mcptest.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return exchange{Request: text}
	}
	defer response.Body.Close()
	var reply any
	mcptest.Must(t, json.NewDecoder(response.Body).Decode(&reply))
	return exchange{text, response.StatusCode, json.RawMessage(line(t, trimmed(reply)))}
}

// bulky are the members that nothing reads, and that are large or tell of the machine.
var bulky = strings.Fields("metrics rangeIndex sensitiveInfo buildInfo args env activity latencies node bytesPerReplica writesPerReplica")

// trimmed drops the bulky members of a reply, and every statement but the planted ones.
func trimmed(reply any) any {
	switch value := reply.(type) {
	case map[string]any:
		for key, member := range value {
			if statements, isList := member.([]any); isList && key == "statements" {
				member = slices.DeleteFunc(statements, func(s any) bool {
					encoded, _ := json.Marshal(s)
					return !bytes.Contains(encoded, []byte("AS "+planted))
				})
			}
			if value[key] = trimmed(member); slices.Contains(bulky, key) {
				delete(value, key)
			}
		}
	case []any:
		for i := range value {
			value[i] = trimmed(value[i])
		}
	}
	return reply
}
