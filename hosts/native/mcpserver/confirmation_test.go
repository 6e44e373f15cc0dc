package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func confirming(mode mcpserver.Confirm) mcptest.Option {
	return func(o *mcpserver.Options) { o.Confirm = mode }
}

func TestAPersonConfirmsInEveryRevision(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			person := &mcptest.Person{}
			url := mcptest.Serve(t, mcptest.Postgres(t, threeMeters))
			c := mcptest.Connect(t, url, mcptest.ClientOptions{Revision: revision, Elicit: person})

			c.Write("UPDATE meters SET name = name WHERE id = 3").OK()
			c.Write("DELETE FROM meters", `"dry_run":true`).OK()
			equal(t, person.Asked(), "")

			c.Write("DELETE /* harmless */ FROM meters").Fails("declined")
			contains(t, person.Asked(), "Rows affected: 3.", "no WHERE", "DELETE FROM meters;")
			equal(t, c.Rows("SELECT * FROM meters"), threeMetersRows)

			c.Write("UPDATE meters SET name = $1", `"params":["new"]`).Fails("declined")
			contains(t, person.Asked(), `["new"]`)
			c.Write(strings.Repeat("INSERT INTO meters VALUES (9);", 100) + "DROP TABLE meters").Fails("declined")
			contains(t, person.Asked(), "Among 100 other statements:\nDROP TABLE meters;")

			person.Accepts.Store(true)
			c.Write("INSERT INTO meters VALUES (4); TRUNCATE meters").OK()
			contains(t, person.Asked(), "removes every row", "saved first", "tick the box")
			equal(t, c.Rows("SELECT * FROM meters"), "[]")
		})
	}
}

func TestAClientThatCannotAsk(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		uri, mute := mcptest.Postgres(t, threeMeters), mcptest.ClientOptions{Revision: revision}
		strict := mcptest.Connect(t, mcptest.Serve(t, uri, confirming(mcpserver.ConfirmRequired)), mute)
		strict.Write("DROP TABLE meters").Fails("--confirm required")
		strict.Write("DELETE FROM meters WHERE id = 1").OK()
		equal(t, mcptest.Connect(t, mcptest.Serve(t, uri), mute).Write("DELETE FROM meters").Table().AffectedRows, 2)

		off := mcptest.Serve(t, uri, confirming(mcpserver.ConfirmOff))
		mcptest.Connect(t, off, mcptest.ClientOptions{Revision: revision, Elicit: &mcptest.Person{}}).Write("DROP TABLE meters").OK()
	}
}

func TestAnAnswerIsGoodOnceForItsCallerAndStatement(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters)
	keyed := func(key string) string { return mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.StateKey = key }) }
	first, second := keyed("shared"), keyed("shared")
	write := func(url, sql, retry string, headers ...string) string {
		return mcptest.Modern(t, url, mcp.MethodToolsCall, `"name":"write-query","arguments":`+mcptest.SQL(sql)+retry, headers...)
	}
	answer := func(action string) string {
		var question struct{ Result struct{ RequestState string } }
		must(t, json.Unmarshal([]byte(write(first, "UPDATE meters SET id = id + 10", "")), &question))
		return fmt.Sprintf(`,"requestState":%q,"inputResponses":{"confirm":{"action":%q}}`, question.Result.RequestState, action)
	}
	const update, foreign = "UPDATE meters SET id = id + 10", "another caller or statement"
	yes := answer("accept")
	contains(t, write(second, "DROP TABLE meters", yes), foreign)
	contains(t, write(second, update, yes, caller.DatabaseHeader+": "+uri), foreign)
	contains(t, write(keyed("other"), update, yes), foreign)
	contains(t, write(second, update, `,"inputResponses":{"confirm":{"action":"accept"}}`), "input_required")
	contains(t, write(second, update, answer("cancel")), "declined")
	contains(t, write(second, update, yes), `"affected_rows":3`)
	contains(t, write(second, update, yes), "already been used")
	equal(t, mcptest.Exec(t, uri, "SELECT min(id) FROM meters"), "11")
}

func TestKWDBAsksBeforeAnyTimeSeriesDelete(t *testing.T) {
	person := &mcptest.Person{}
	uri := mcptest.KWDB(t, "mcp_confirm", `CREATE TABLE power (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (unit INT NOT NULL) PRIMARY TAGS (unit)`,
		`INSERT INTO power VALUES ('2026-05-01', 1, 1)`, `CREATE TABLE mcp_confirm_rel.power (unit INT)`)
	c := mcptest.Connect(t, mcptest.Serve(t, uri), mcptest.ClientOptions{Elicit: person})
	c.Write("DELETE FROM mcp_confirm_rel.power WHERE unit = 1").OK()
	c.Write("DELETE FROM power WHERE unit = 1").Fails("declined")
	contains(t, person.Asked(), "Rows affected: 1.", "time-series DELETE")
	equal(t, c.Rows("SELECT count(*) FROM power"), "[[1]]")
}
