//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// loadNewest clicks the newest call in the history that holds the fragments.
func (p *page) loadNewest(fragments ...string) {
	p.t.Helper()
	p.click("#calls .call", fragments...)
}

func TestArgumentsBelongToTheirStatement(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	server := mcptest.Serve(t, uri)
	p, agent := open(t, server), mcptest.Connect(t, server, mcptest.ClientOptions{})
	agent.Write("DELETE FROM notes WHERE body = $1", `"params":["needle"]`, `"dry_run":true`).OK()
	p.loadNewest("dry run", "DELETE")
	p.waitFor("#sql .bar", "dry run")
	p.setField("#history [name=search]", "needle")
	p.waitFor("#history-count", "1 of ")
	p.until(`/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S+/.test(document.querySelector("#calls time").textContent)`)

	p.typeSQL("UPDATE notes SET body = 'z' WHERE id = 1")
	mcptest.Equal(t, p.texts("#sql [name=params]"), "")
	p.pressControlEnter()
	p.approveWrite()
	p.waitFor("#sql .view", "It affected 1 row")
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT body FROM notes WHERE id = 1"), "z")

	p.click("#sql-options summary")
	for typed, want := range map[string]string{"a, b": "a|b", " a \nb, c": " a |b, c"} {
		p.setField("#statement", "SELECT $1::text AS x, -- first\n$2::text AS y")
		p.setField("#sql [name=params]", typed)
		p.click("#run-read")
		p.waitFor("#sql .view tbody", strings.ReplaceAll(want, "|", ""))
		mcptest.Equal(t, p.texts("#sql .view td"), want)
	}
	p.until(`document.querySelector(".rewritten").innerText.includes("-- first\n")`)
}

func TestAMaskedOrCutCallIsNotRun(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	server := mcptest.Serve(t, uri)
	p, agent := open(t, server), mcptest.Connect(t, server, mcptest.ClientOptions{})
	for sql, reason := range map[string]string{
		"ALTER ROLE nobody PASSWORD 'hunter22'":                          "masks secrets",
		"DELETE FROM notes" + strings.Repeat(" ", 5000) + "WHERE id = 1": "only a part",
	} {
		agent.Read(sql).Fails("refused")
		p.loadNewest(sql[:10])
		p.waitFor("#sql-notices", reason)
		p.reload()
		p.click("#run-write")
		p.waitFor("#sql .view .error", reason, "Nothing was sent")
	}
	mcptest.Equal(t, p.calls("write-query"), 0)
	p.typeSQL("DELETE FROM notes")
	p.click("#run-read")
	p.waitFor("#sql .bar", "refused")
}

func TestTypedTextIsKept(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	server := mcptest.Serve(t, uri, unhurried)
	p, agent := open(t, server), mcptest.Connect(t, server, mcptest.ClientOptions{})
	p.typeSQL(sleep)
	p.click("#run-read")
	waitForSleepers(t, uri, "1")
	agent.Read("SELECT 'other'").OK()
	p.loadNewest("'other'")
	mcptest.Equal(t, p.texts("#statement"), "SELECT 'other'")
	run(p, "pressing Esc in the history", chromedp.KeyEvent("\x1b"))
	p.waitFor("#sql .bar", "cancelled", sleep)
	p.checkLayout("set-aside")

	p.click("#tab-tools")
	p.setField("#tools .offers", "find-gaps")
	p.setField("#tools [name=table]", "电表")
	p.setField("#tools .offers", "describe-schema")
	mcptest.Equal(t, p.texts("#tools [name=table]"), "")

	p.reload()
	p.click("#sql .set-aside > button")
	p.click("#sql .menu button")
	mcptest.Equal(t, p.texts("#statement"), sleep)
	p.click("#tab-tools")
	p.setField("#tools .offers", "find-gaps")
	mcptest.Equal(t, p.texts("#tools [name=table]"), "电表")
}

func TestStarsThatMaskNothingAreRun(t *testing.T) {
	server := mcptest.Serve(t, mcptest.Postgres(t, threeNotes))
	p, agent := open(t, server), mcptest.Connect(t, server, mcptest.ClientOptions{})
	agent.Read("/*** daily ***/ SELECT '***' || $1::text", `"params":["***"]`).OK()
	p.loadNewest("daily")
	p.click("#run-read")
	p.waitFor("#sql .view td", "******")

	agent.Read("/*** rotate ***/ ALTER ROLE nobody PASSWORD 'hunter22'").Fails("refused")
	p.loadNewest("rotate")
	p.waitFor("#sql-notices", "masks secrets")
	p.setField("#statement", "/*** rotate ***/ ALTER ROLE nobody PASSWORD 'another'")
	mcptest.Lacks(t, p.texts("#sql-notices"), "masks secrets")
}

func TestDraftsAreAMenuAndOnlyASecretOneIsNotStored(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, threeNotes)))
	p.click("#tree summary")
	p.waitFor("#tree .example")
	for n := range 10 {
		title := map[int]string{3: "Secret Garden"}[n]
		p.setField("#statement", fmt.Sprintf("SELECT %d AS draft FROM a_table_with_a_long_name WHERE title = '%s'", n, title))
		p.click("#tree .example")
	}
	p.setField("#statement", "SELECT 'latest'")
	mcptest.AtMost(t, evaluate[int](p, `document.querySelector("#sql-notices").offsetHeight`), 40)
	p.click("#sql .set-aside > button", "(10)")
	p.waitFor("#sql .menu button", "Secret Garden")
	p.checkLayout("drafts")

	evaluate[chromedp.Void](p, "sessionStorage.clear()") // as in a new tab
	p.reload()
	p.click("#sql .set-aside > button", "(9)")
	mcptest.Equal(t, p.texts("#statement"), "SELECT 'latest'")
	mcptest.Lacks(t, evaluate[string](p, "JSON.stringify(localStorage)"), "Secret")
	p.click("#sql .menu button", "SELECT 9")
	mcptest.StartsWith(t, p.texts("#statement"), "SELECT 9")
}
