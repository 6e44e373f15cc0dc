package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/history"
)

// unreachable is a tenant for calls that end before they connect.
const unreachable = "postgresql://nobody@127.0.0.1:1/none"

func serverOf(t *testing.T, tools []tool, change func(*Options)) *Server {
	t.Helper()
	options := DefaultOptions()
	options.Database.DefaultURI, options.ExportDir = unreachable, t.TempDir()
	change(&options)
	s, err := newServer(options, tools)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func send(t *testing.T, s *Server, who caller.Caller, method mcp.MCPMethod, params string) string {
	t.Helper()
	answer, err := json.Marshal(s.MCP.HandleMessage(caller.With(t.Context(), who),
		fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)))
	if err != nil {
		t.Fatal(err)
	}
	return string(answer)
}

func recorded(t *testing.T, s *Server) []history.Entry {
	t.Helper()
	tenant, err := s.tenant(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return s.history.Find(tenant.ID, history.Filter{})
}

func TestEveryToolIsDeclaredInFull(t *testing.T) {
	seen := map[string]bool{withheldToolName: true}
	for _, declared := range allTools() {
		if seen[declared.name] || !regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`).MatchString(declared.name) {
			t.Errorf("the name %q is taken, or is not like read-query", declared.name)
		}
		seen[declared.name] = true
		if declared.description == "" || declared.failure == "" || !declared.isDeclared() {
			t.Errorf("%s lacks its description, failure or action", declared.name)
		}
		if declared.unrecorded != (declared.name == queryHistoryTool.name) {
			t.Errorf("%s: only the reading of the history goes unrecorded", declared.name)
		}
		for _, a := range declared.arguments {
			if a.name == "" || a.meaning == "" || !slices.Contains([]nullRule{"", nullIsTold, nullIsRefused, nullIsData}, a.onNull) ||
				a.name == statementArgument && a.property.Type != "string" {
				t.Errorf("%s: the argument %q is not declared in full", declared.name, a.name)
			}
		}
	}
}

// The tools keep their declarations and lose their code, so all that is checked here follows from the first.
func TestADeclarationDecidesAccessAndRecord(t *testing.T) {
	added := tool{name: "added-later", failure: "Failed", writes: true, action: writeQueryTool.action}
	for _, declared := range append(allTools(), added) {
		t.Run(declared.name, func(t *testing.T) {
			ran := 0
			declared.run = func(*Server, context.Context, *call) (*mcp.CallToolResult, error) {
				ran++
				panic("with postgres://u:hush@h/db")
			}
			declared.needs = nil
			for _, c := range []struct {
				who      caller.Caller
				readOnly bool
			}{{}, {who: caller.Caller{ReadOnly: true}}, {readOnly: true}} {
				ran = 0
				s := serverOf(t, []tool{declared}, func(o *Options) { o.ReadOnly = c.readOnly })
				allowed := !declared.writes || !c.readOnly && !c.who.ReadOnly
				list := send(t, s, c.who, mcp.MethodToolsList, `{}`)
				answer := send(t, s, c.who, mcp.MethodToolsCall, `{"name":"`+declared.name+`","arguments":{"sql":"ALTER USER u PASSWORD 'hush'"}}`)
				if strings.Contains(list, declared.name) != allowed || (ran == 1) != allowed || strings.Contains(list, withheldToolName) {
					t.Errorf("%+v: it ran %d times, and the list is %s", c, ran, list)
				}
				if strings.Contains(answer, "read-only") == allowed || strings.Contains(answer, "hush") {
					t.Errorf("%+v: the answer is %s", c, answer)
				}
				want := ""
				if declared.takesStatement() {
					want = "ALTER USER u PASSWORD '***'"
				}
				switch calls := recorded(t, s); {
				case declared.unrecorded && len(calls) == 0:
				case declared.unrecorded || len(calls) != 1 || calls[0].Statement != want || (calls[0].Outcome == history.Refused) == allowed:
					t.Errorf("%+v: the history is %+v", c, calls)
				}
			}
		})
	}
}

func TestAToolIsOfferedOnlyWithItsSetting(t *testing.T) {
	needy := searchGuidesTool
	needy.needs = []setting{{"--label", func(o Options) bool { return o.Label != "" }}}
	const params = `{"name":"search-guides","arguments":{"query":"backup"}}`
	for label, want := range map[string]string{"": "only by a server that has --label", "set": "success"} {
		s := serverOf(t, []tool{needy}, func(o *Options) { o.Label = label })
		if answer := send(t, s, caller.Caller{}, mcp.MethodToolsCall, params); !strings.Contains(answer, want) {
			t.Errorf("with the label %q: %s", label, answer)
		}
	}
	if err := checkToolsOption([]tool{needy}, Options{Tools: []string{needy.name}}); err == nil || !strings.Contains(err.Error(), "needs --label") {
		t.Errorf("--tools gave %v", err)
	}
}

func TestAnyWritingToolKeepsALostOutcomeForItsCallerAlone(t *testing.T) {
	ran := 0
	added := tool{name: "added-later", failure: "Failed", writes: true,
		action: actionOf(func(_ *Server, _ context.Context, c *call, args struct {
			Step string `arg:"step"`
		}) (*mcp.CallToolResult, error) {
			if ran++; args.Step != "look" {
				c.beginWriting()
			}
			if args.Step == "refuse" {
				return nil, refusal("no")
			}
			return dataResult("added", ran)
		})}
	s := serverOf(t, []tool{added}, func(*Options) {})
	owner, other := caller.Caller{Name: "owner", Address: "192.0.2.1"}, caller.Caller{Name: "other", Address: "192.0.2.1"}
	for i, c := range []struct {
		who             caller.Caller
		step            string
		delivered, runs bool
	}{
		{owner, "look", false, true}, {owner, "look", true, true},
		{owner, "refuse", false, true}, {owner, "refuse", true, true},
		{owner, "write", false, true}, {other, "write", true, true}, {caller.Caller{Address: "192.0.2.1"}, "write", true, true},
		{owner, "write", false, false}, {caller.Caller{Name: "owner", Address: "192.0.2.2"}, "write", true, false}, {owner, "write", true, true},
	} {
		before := ran
		ctx, exchange := caller.BeginExchange(caller.With(t.Context(), c.who), t.Context())
		s.MCP.HandleMessage(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"added-later","arguments":{"step":%q}}}`, i, c.step))
		exchange.End(func() bool { return c.delivered })
		if (ran > before) != c.runs {
			t.Errorf("call %d, %+v, ran %d times", i, c, ran-before)
		}
	}
}

func TestUndeliveredOutcomesExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := newUndelivered()
		take := func(n int) *turn {
			mine, err := u.await(t.Context(), writeKey{1, byte(n), byte(n >> 8)})
			if err != nil {
				t.Fatal(err)
			}
			return mine
		}
		envelope := make([]byte, 1<<20)
		for n := range maxOutcomes + 1 {
			time.Sleep(time.Millisecond)
			u.finish(take(n), &outcome{ended: time.Now(), rows: int64(n), envelope: envelope})
		}
		size := 0
		for _, kept := range u.outcomes {
			size += len(kept.envelope)
		}
		if len(u.outcomes) != maxOutcomes || size > maxOutcomeBytes || len(u.turns) != 0 {
			t.Errorf("%d outcomes of %d bytes are kept, and %d turns", len(u.outcomes), size, len(u.turns))
		}
		if take(0).earlier != nil || take(1).earlier.envelope == nil || take(maxOutcomes).earlier.rows != maxOutcomes {
			t.Error("the oldest should have gone, and the newest have kept its count")
		}
		time.Sleep(outcomeLifetime)
		if take(2).earlier != nil {
			t.Error("an outcome outlived its five minutes")
		}
	})
}
