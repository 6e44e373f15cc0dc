package mcpserver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const thousandRows = "CREATE TABLE a AS SELECT id, 'x' AS s FROM generate_series(1, 1000) id; CREATE TABLE log (n INT)"

func TestAWriteInsideAnotherHasNoCount(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, thousandRows))
	for _, sql := range []string{
		"WITH d AS (DELETE FROM a WHERE id > 100) INSERT INTO log VALUES (1)",
		"WITH u AS (UPDATE a SET s = 'y' WHERE id > 1) DELETE FROM a WHERE id = 1",
		"WITH i AS (INSERT INTO log SELECT id FROM a) INSERT INTO log DEFAULT VALUES",
	} {
		c.Write(sql, `"expect_rows":1`).Fails("cannot be checked", "inside another statement")
	}
	equal(t, c.Rows("SELECT count(*), max(s), (SELECT count(*) FROM log) FROM a"), `[[1000,"x",0]]`)
	contains(t, c.Write("WITH d AS (DELETE FROM a WHERE id > 100 RETURNING id) SELECT count(*) FROM d").OK().Text, `"affected_rows":null`)
	contains(t, c.Write("SELECT * INTO copied FROM a").OK().Text, `"affected_rows":100`)
}

func TestWhatIsNotRecognisedAsksFirst(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, thousandRows+"; CREATE PROCEDURE tidy() LANGUAGE sql AS 'DELETE FROM a'"), confirming(mcpserver.ConfirmRequired))
	for _, sql := range []string{
		"MERGE INTO a USING (SELECT 1) one ON true WHEN MATCHED THEN DELETE", "DO $$ BEGIN DROP TABLE a; END $$", "CALL tidy()",
		"ALTER TABLE a ALTER s TYPE text USING NULL", "INSERT INTO log VALUES (1); EXPLAIN ANALYZE DELETE FROM a WHERE id > 0",
	} {
		c.Write(sql).Fails("--confirm required")
		contains(t, c.Write(sql, `"dry_run":true`).OK().Text, `"affected_rows":null`)
	}
	equal(t, c.Rows("SELECT count(s) FROM a"), "[[1000]]")
}

func TestAPreviewFailsWhereTheWriteWouldAndNowhereElse(t *testing.T) {
	person := &mcptest.Person{}
	person.Accepts.Store(true)
	c := mcptest.Connect(t, mcptest.Serve(t, mcptest.Postgres(t, thousandRows)), mcptest.ClientOptions{Elicit: person})
	c.Write("ALTER TABLE a DROP COLUMN IF EXISTS nope").OK()
	c.Write("ALTER TABLE IF EXISTS absent DROP COLUMN nope").OK()
	for _, sql := range []string{
		"UPDATE a SET nope = 1 WHERE id = 1", "UPDATE a SET s = nope WHERE id = 1", "UPDATE a SET (s, nope) = ('x', 1) WHERE id = 1",
		"INSERT INTO a (id, nope) VALUES (1, 1)", "ALTER TABLE a DROP COLUMN nope",
	} {
		c.Write(sql, `"dry_run":true`).Fails("42703", "nope")
	}
}

func TestAWriteRunsOnlyInTheDatabaseThatItNames(t *testing.T) {
	uri := mcptest.Postgres(t, thousandRows)
	name, person := mcptest.Exec(t, uri, "SELECT current_database()"), &mcptest.Person{}
	url := mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.Label = "production" })
	c := mcptest.Connect(t, url, mcptest.ClientOptions{Elicit: person})
	const remove = "DELETE FROM a WHERE id = 1"
	c.Write(remove, `"database":"staging"`).Fails("staging", name, "Nothing was run")
	c.Write(remove, `"db":"staging"`).Fails(`"database"`, "Nothing was run")
	place := fmt.Sprintf(`"database":%q,"host":%q,"label":"production"`, name, mcptest.Address(t, uri))
	contains(t, c.Write(remove, `"dry_run":true`).OK().Text, place)
	contains(t, c.Write(remove, `"database":" `+strings.ToUpper(name)+`"`).OK().Text, `"affected_rows":1`, place)
	c.Write("DROP TABLE a").Fails("declined")
	contains(t, person.Asked(), "production", mcptest.Address(t, uri)+"/"+name)
}

func TestSlipsThatChangeTheMeaningAreNamed(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, thousandRows))
	c.Write(`DELETE FROM a -- one row\nWHERE id = 1`).Fails(`\n`, "refused")
	read := c.Read(`SELECT count(*) FROM a -- one row\nWHERE id = 1`).Table()
	contains(t, string(read.Rows)+read.Metadata.Notice, "1000", `\n`)
	contains(t, c.Read("SELECT id AS 编号，s FROM a LIMIT 1").Table().Metadata.Notice, "full-width comma")
	equal(t, c.Read(`SELECT id AS "编号，s", '，' FROM a LIMIT 1`).Table().Metadata.Notice, "")
}

// form answers every question with one content.
type form struct {
	content string
	schema  string
}

func (f *form) Elicit(_ context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	schema, err := json.Marshal(request.Params.RequestedSchema)
	f.schema = string(schema)
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{
		Action: mcp.ElicitationResponseActionAccept, Content: json.RawMessage(f.content)}}, err
}

func TestOnlyAYesConfirms(t *testing.T) {
	url := mcptest.Serve(t, mcptest.Postgres(t, thousandRows))
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		for content, runs := range map[string]bool{`{"confirm":true}`: true, `{}`: true, `null`: true, `{"confirm":false}`: false, `{"confirm":"no"}`: false} {
			person := &form{content: content}
			answer := mcptest.Connect(t, url, mcptest.ClientOptions{Revision: revision, Elicit: person}).Write("UPDATE a SET s = 'y'")
			if answer.IsError == runs {
				t.Errorf("%s, %s: %s", revision, content, answer.Text)
			}
			contains(t, person.schema, `"required":["confirm"]`, `"boolean"`)
		}
	}
}

func TestARetryWithNoAnswerAsksAgain(t *testing.T) {
	uri := mcptest.Postgres(t, thousandRows)
	url, call := mcptest.Serve(t, uri), `"name":"write-query","arguments":{"sql":"DELETE FROM a"}`
	var question struct{ Result struct{ RequestState string } }
	must(t, json.Unmarshal([]byte(mcptest.Modern(t, url, mcp.MethodToolsCall, call)), &question))
	contains(t, mcptest.Modern(t, url, mcp.MethodToolsCall, fmt.Sprintf(`%s,"requestState":%q`, call, question.Result.RequestState)), "input_required")
	equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM a"), "1000")
}

func TestAQuestionShowsEveryStatementAndCutsLongValues(t *testing.T) {
	person := &mcptest.Person{}
	c := mcptest.Connect(t, mcptest.Serve(t, mcptest.Postgres(t, thousandRows)), mcptest.ClientOptions{Elicit: person})
	c.Write("UPDATE a SET s = '" + strings.Repeat("x", 5000) + "'; DROP TABLE log").Fails("declined")
	contains(t, person.Asked(), "DROP TABLE log;")
	retention := "ALTER TABLE a SET RETENTIONS = " + strings.Repeat("9", 1<<20) + "d"
	c.Write(retention).Fails("declined")
	if size := len(person.Asked()) + len(c.Write(retention, `"dry_run":true`).Text); size > 8000 {
		t.Errorf("the question and the preview take %d bytes", size)
	}
}

func TestAPreviewNamesWhatReachesOtherTables(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE child (id INT REFERENCES parent ON DELETE CASCADE);
		CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
		CREATE TRIGGER audit AFTER UPDATE ON parent FOR EACH ROW EXECUTE FUNCTION keep(); CREATE VIEW shown AS TABLE parent`))
	warnings := func(sql string) string { return strings.Join(dryRun(c, sql).Warnings, " ") }
	equal(t, warnings("DELETE FROM parent WHERE id = 1"), "Rows that are not counted may change too, through the foreign key of child.")
	equal(t, warnings("UPDATE parent SET id = 2 WHERE id = 1"), "Rows that are not counted may change too, through the trigger audit.")
	equal(t, warnings("INSERT INTO parent VALUES (1)"), "")
	contains(t, warnings("INSERT INTO parent VALUES (1); INSERT INTO child SELECT id FROM shown"), "earlier statement")
}
