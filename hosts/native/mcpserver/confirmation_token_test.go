package mcpserver_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// withDefaults connects a client that cannot ask to a server with no flag set, but for the changes.
func withDefaults(t *testing.T, uri string, changes ...mcptest.Option) *mcptest.Client {
	return mcptest.Connect(t, mcptest.Serve(t, uri, changes...), mcptest.ClientOptions{})
}

var offeredToken = regexp.MustCompile(`confirm: ("[^"]+")`)

// confirmationOf is the argument that answers a refusal for want of a yes.
func confirmationOf(refused mcptest.Answer, fragments ...string) string {
	return `"confirm":` + offeredToken.FindStringSubmatch(refused.Fails(append(fragments, "Nothing was run", "Show the person", `confirm: "`)...).Text)[1]
}

const unsavableUpdate = "UPDATE meters SET id = id + 10"

func TestATokenRunsTheSameCallOnce(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters)
	c := withDefaults(t, uri)
	yes := confirmationOf(c.Write(unsavableUpdate), "Rows affected: 3.", "changes the primary key", unsavableUpdate)
	for _, guess := range []string{"true", `"yes"`, `""`, "null"} {
		confirmationOf(c.Write(unsavableUpdate, `"confirm":`+guess))
	}
	c.Write("UPDATE meters SET id = id + 20", yes).Fails("another caller or statement")
	withDefaults(t, uri, confirming(mcpserver.ConfirmRequired)).Write(unsavableUpdate, yes).Fails("--confirm required")
	equal(t, c.Rows("SELECT min(id) FROM meters"), "[[1]]")

	contains(t, c.Write(unsavableUpdate, yes).OK().Text, "cannot be saved")
	c.Write(unsavableUpdate, yes).Fails("already been used")
	equal(t, c.Rows("SELECT min(id) FROM meters"), "[[11]]")
}

func TestATokenIsNoWayPastAPersonWhoCanBeAsked(t *testing.T) {
	uri, person := mcptest.Postgres(t, threeMeters), &mcptest.Person{}
	url := mcptest.Serve(t, uri)
	yes := confirmationOf(mcptest.Connect(t, url, mcptest.ClientOptions{}).Write(unsavableUpdate))
	mcptest.Connect(t, url, mcptest.ClientOptions{Elicit: person}).Write(unsavableUpdate, yes).Fails("declined", "tick the box", "--confirm token")

	c := mcptest.Connect(t, mcptest.Serve(t, uri, confirming(mcpserver.ConfirmToken)), mcptest.ClientOptions{Elicit: person})
	person.Asked()
	c.Write(unsavableUpdate, confirmationOf(c.Write(unsavableUpdate))).OK()
	c.Write("DELETE FROM meters").OK()
	equal(t, person.Asked(), "")
}

func TestWhatLosesNothingJustRuns(t *testing.T) {
	for _, changes := range [][]mcptest.Option{nil, {savingTo("")}} {
		mcptest.PostgresUser(t, "grantee", "secret")
		c := withDefaults(t, mcptest.Postgres(t, threeMeters), changes...)
		for _, sql := range []string{
			"CREATE TABLE empty (n INT); CREATE INDEX i ON meters (name); CREATE VIEW v AS TABLE meters; CREATE SCHEMA s",
			"CREATE TABLE parted (n INT) PARTITION BY RANGE (n)", "GRANT SELECT ON meters TO grantee",
			"CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name = lower(NEW.name); RETURN NEW; END'",
			"CREATE TRIGGER stamp BEFORE INSERT ON meters FOR EACH ROW EXECUTE FUNCTION stamp()",
			"INSERT INTO meters VALUES (4, 'D')", "ALTER TABLE meters ADD rate INT", "UPDATE empty SET n = 1", "DELETE FROM empty WHERE n = 9",
			"ALTER TABLE empty ALTER n TYPE INT8", "DROP TABLE empty; CREATE TABLE empty (m INT)", "TRUNCATE empty",
			"DROP INDEX i", "DROP VIEW v", "DROP TABLE empty", "DROP TABLE parted", "DROP TABLE IF EXISTS absent", "DROP SCHEMA s",
		} {
			c.Write(sql).OK()
		}
	}
}

func TestRowsThatCannotBeStoredNeedAYes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for reason, change := range map[string]mcptest.Option{
		"undo is turned off": savingTo(""),
		"cannot be written":  savingTo(filepath.Join(file, "undo")),
		"does not fit":       func(o *mcpserver.Options) { o.UndoMaxBytes = 100 },
	} {
		c := withDefaults(t, mcptest.Postgres(t, threeMeters), change)
		const sql = "DELETE FROM meters WHERE id = 1"
		contains(t, c.Write(sql, `"dry_run":true`).OK().Text, `"undoable":false`, reason)
		refused := c.Write(sql)
		yes := confirmationOf(refused, reason)
		lacks(t, refused.Text, file, "saved first")
		c.Write("DELETE FROM meters WHERE id = 9").OK()
		equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)
		lacks(t, c.Write(sql, yes).OK().Text, "undo_id")
		equal(t, c.Rows("SELECT count(*) FROM meters"), "[[2]]")
	}
}

// slowPerson says yes to each question, after something has happened meanwhile.
type slowPerson struct {
	meanwhile func(asked int)
	questions []string
}

func (p *slowPerson) Elicit(_ context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	p.questions = append(p.questions, request.Params.Message)
	p.meanwhile(len(p.questions))
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept, Content: struct{}{}}}, nil
}

func TestAYesIsForTheCountThatWasShown(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		uri := mcptest.Postgres(t, threeMeters)
		person := &slowPerson{meanwhile: func(asked int) {
			if asked == 1 {
				mcptest.Exec(t, uri, "INSERT INTO meters VALUES (4), (5)")
			}
		}}
		c := mcptest.Connect(t, mcptest.Serve(t, uri), mcptest.ClientOptions{Revision: revision, Elicit: person})
		equal(t, c.Write("DELETE FROM meters").Table().AffectedRows, 5)
		equal(t, len(person.questions), 2)
		contains(t, person.questions[0], "Rows affected: 3.")
		contains(t, person.questions[1], "count has changed", "Rows affected: 5.")
	}

	uri := mcptest.Postgres(t, threeMeters)
	c := withDefaults(t, uri, savingTo(""))
	yes := confirmationOf(c.Write("DROP TABLE meters"), "with 3 rows")
	mcptest.Exec(t, uri, "INSERT INTO meters VALUES (4)")
	yes = confirmationOf(c.Write("DROP TABLE meters", yes), "with 4 rows", "also covers rows that arrive")
	mcptest.Exec(t, uri, "INSERT INTO meters VALUES (5)")
	contains(t, c.Write("DROP TABLE meters", yes).OK().Text, `"affected_rows":null`)
}

func TestKWDBADeleteSparesTheReadingsThatKeepArriving(t *testing.T) {
	for _, where := range []string{"", " WHERE dev = 1", " WHERE ts >= '2026-01-01'"} {
		uri := mcptest.KWDB(t, "mcp_spared", voltsTable, "INSERT INTO r (ts, volts, dev) VALUES ('2026-08-01', 0, 1)")
		person := &slowPerson{meanwhile: func(asked int) {
			mcptest.Exec(t, uri, fmt.Sprintf("INSERT INTO r (ts, volts, dev) VALUES ('2026-09-0%d', %[1]d, 1)", asked))
		}}
		c := mcptest.Connect(t, mcptest.Serve(t, uri), mcptest.ClientOptions{Elicit: person})
		deleted := c.Write("DELETE FROM r" + where)
		contains(t, deleted.OK().Text, `"affected_rows":2`, "ts <= '2026-09-01 00:00:00+00:00'")
		equal(t, len(person.questions), 2)
		contains(t, strings.Join(person.questions, " "), "Rows affected: 1.", "Rows affected: 2.", "Readings after 2026-09-01T00:00:00Z will be spared")
		equal(t, c.Rows("SELECT volts FROM r"), "[[2]]")
		undoCall(c, mcptest.Data[undoable](deleted).UndoID).OK()
		equal(t, c.Rows("SELECT volts FROM r ORDER BY ts"), "[[0],[1],[2]]")
	}
}
