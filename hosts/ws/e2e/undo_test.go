//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func (p *page) runWrite(sql string) {
	p.t.Helper()
	p.setField("#statement", sql)
	p.click("#run-write")
	p.approveWrite()
}

func TestWriteReadThenUndo(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	server := mcptest.Serve(t, uri)
	p, agent := open(t, server), mcptest.Connect(t, server, mcptest.ClientOptions{})
	p.runWrite("DELETE FROM notes WHERE id > 1")
	p.waitFor("#sql .view", "It affected 2 rows")
	p.setField("#statement", countNotes)
	p.click("#run-read")
	p.waitFor("#sql .view td", "1")
	p.click("#calls .undo")
	p.waitFor("#confirm", "DELETE FROM notes WHERE id > 1", "It would put back 2 missing rows.")
	p.checkLayout("undo-from-history")
	p.approveWrite()
	p.waitFor("#saved .view", "It restored 2 rows.")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "3")

	t.Log("an assistant's write")
	id := mcptest.Data[struct {
		UndoID string `json:"undo_id"`
	}](agent.Write("DELETE FROM notes WHERE body = 'a'").OK()).UndoID
	p.waitFor("#saved-list tr", "body = 'a'", id)
	p.checkLayout("saved-writes")
	p.loadNewest("body = 'a'")
	p.waitFor("#sql .view", id)
	p.click("#sql .undo")
	p.approveWrite()
	p.waitFor("#sql .view", "It restored 1 row.")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "3")

	t.Log("more than a page of them")
	for n := range 20 {
		agent.Write(fmt.Sprintf("UPDATE notes SET body = '%d' WHERE id = 1", n)).OK()
	}
	p.waitFor("#calls li", "body = '19'")
	p.showsReadably("undo-write", nil, "body = '19'", "2 older writes")
	p.click("#tab-saved")
	p.click("#saved-list button", "Show more")
	p.waitFor("#saved-list tr", "id > 1")
}

func TestAWriteWhoseAnswerIsLostLeadsToItsUndo(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	p := open(t, mcptest.Serve(t, uri))
	p.proxy.CutAt("saved_rows")
	p.runWrite("DELETE FROM notes WHERE id = 1")
	p.waitFor("#sql .view", "outcome is unknown", "Check the data")
	p.checkLayout("lost-answer")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "2")
	p.click("#sql .view button", "saved writes")
	p.waitFor("#saved-list tr", "id = 1")
	p.waitFor("#connection", "Connected")
	p.click("#saved-list .undo")
	p.approveWrite()
	p.waitFor("#saved .view", "It restored 1 row.")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "3")
}

func TestThePersonAnswersWhereAModelWouldGetAToken(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	p := open(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.UndoDir, o.Confirm = "", mcpserver.ConfirmToken }))
	p.runWrite("DELETE FROM notes")
	p.click("#question-no")
	p.waitFor("#sql .view", "The write was not run")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "3")
	p.runWrite("DELETE FROM notes")
	p.answerYes("Run this on", "DELETE FROM notes")
	p.waitFor("#sql .view", "It affected 3 rows")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "0")
}
