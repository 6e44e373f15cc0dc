package mcpserver_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/undo"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func savingTo(directory string) mcptest.Option {
	return func(o *mcpserver.Options) { o.UndoDir = directory }
}

// undoable is what write-query, its preview and undo-write tell about saved rows.
type undoable struct {
	UndoID       string `json:"undo_id"`
	SavedRows    int    `json:"saved_rows"`
	RestoredRows int    `json:"restored_rows"`
	Undoable     *bool
	Warnings     []string
}

func (u undoable) warnings() string { return strings.Join(u.Warnings, " ") }

func undoCall(c *mcptest.Client, id string, more ...string) mcptest.Answer {
	return c.Call("undo-write", "{"+strings.Join(append(more, fmt.Sprintf(`"undo_id":%q`, id)), ",")+"}")
}

// writeAndUndo checks that a write is previewed as undoable, changes the snapshot, and is undone.
func writeAndUndo(t *testing.T, c *mcptest.Client, snapshot func() string, sql string, savedRows int, more ...string) {
	t.Helper()
	before := snapshot()
	previewed := mcptest.Data[undoable](c.Write(sql, append(more, `"dry_run":true`)...))
	written := mcptest.Data[undoable](c.Write(sql, more...))
	if previewed.Undoable == nil || !*previewed.Undoable || written.SavedRows != savedRows || snapshot() == before {
		t.Fatalf("%.200s\npreview %+v\nwrite %+v, want %d saved and a change", sql, previewed, written, savedRows)
	}
	lacks(t, previewed.warnings()+written.warnings(), "not reversible", "were saved just before")
	undone := undoCall(c, written.UndoID)
	if after := snapshot(); after != before || mcptest.Data[undoable](undone).Warnings != nil {
		at := 0
		for at < min(len(before), len(after)) && before[at] == after[at] {
			at++
		}
		t.Fatalf("%.200s\n%s\nbefore …%.300s\n after …%.300s", sql, undone.Text, before[max(at-60, 0):], after[max(at-60, 0):])
	}
	equal(t, mcptest.Data[undoable](undoCall(c, written.UndoID)).RestoredRows, 0)
}

func rowsOf(c *mcptest.Client, queries ...string) func() string {
	return func() (rows string) {
		for _, sql := range queries {
			rows += c.Rows(sql + " LIMIT 1000")
		}
		return rows
	}
}

func TestEachKindOfWriteIsUndone(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters+`;
		CREATE TABLE bills (id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, meter INT8 REFERENCES meters, "No" TEXT UNIQUE, due INT, twice INT GENERATED ALWAYS AS (due * 2) STORED);
		INSERT INTO bills (meter, "No", due) VALUES (1, 'x', 5), (1, 'y', NULL)`), savingTo(t.TempDir()))
	snapshot := rowsOf(c, "SELECT * FROM meters ORDER BY id", "SELECT * FROM bills ORDER BY id")
	for sql, saved := range map[string]int{
		"DELETE FROM meters m WHERE m.id > 1 RETURNING id":                                             2,
		"DELETE FROM bills USING meters WHERE meters.id = meter":                                       2,
		"WITH one AS (SELECT 1 AS n) UPDATE bills SET due = 9 FROM one WHERE meter = n":                2,
		"UPDATE meters SET name = NULL":                                                                3,
		"TRUNCATE meters, bills":                                                                       5,
		"TRUNCATE bills, meters RESTART IDENTITY":                                                      5,
		"BEGIN; DELETE FROM bills; DELETE FROM meters WHERE id = 1; COMMIT":                            3,
		"UPDATE meters SET name = 'z' WHERE id > 1; DELETE FROM meters WHERE name = 'z' OR id = 3":     2,
		"INSERT INTO meters VALUES ('2', 'n'), (1 + 2, 'n') ON CONFLICT (id) DO UPDATE SET name = 'n'": 2,
		`INSERT INTO bills ("No", due) SELECT 'x', 7 ON CONFLICT ("No") DO UPDATE SET due = 7`:         1,
		"INSERT INTO meters VALUES (1) ON CONFLICT ON CONSTRAINT meters_pkey DO UPDATE SET name = ''":  1,
	} {
		writeAndUndo(t, c, snapshot, sql, saved)
	}
	writeAndUndo(t, c, snapshot, "UPDATE meters SET name = $1 WHERE id = $2", 1, `"params":["new",2]`)
}

func TestWhatCannotBeSavedIsSaid(t *testing.T) {
	person := &mcptest.Person{}
	uri := mcptest.Postgres(t, threeMeters+`; CREATE TABLE log AS SELECT 1 AS n; CREATE VIEW v AS TABLE meters;
		CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE heir () INHERITS (parent);
		CREATE TABLE notes (id INT PRIMARY KEY, meter INT8 REFERENCES meters ON DELETE CASCADE)`)
	c := mcptest.Connect(t, mcptest.Serve(t, uri, savingTo(t.TempDir())), mcptest.ClientOptions{Elicit: person})
	for sql, reason := range map[string]string{
		"CREATE TEMP TABLE meters (id INT); DELETE FROM public.meters":              "earlier statement",
		"ALTER TABLE log ALTER n TYPE BOOL USING true":                              "new type",
		"UPDATE log SET n = 2":                                                      "no primary key",
		"DELETE FROM meters; ALTER TABLE meters ADD rate INT NOT NULL":              "one a call",
		"DROP TABLE log; CREATE TABLE log (n TEXT)":                                 "one a call",
		"CREATE SCHEMA s; ALTER TABLE log SET SCHEMA s; DROP TABLE IF EXISTS s.log": "earlier statement",
		"DROP FUNCTION f":                         "DROP FUNCTION",
		"DELETE FROM v":                           "not a plain table",
		"DELETE FROM parent":                      "inherit",
		"UPDATE meters SET (name, id) = ('', 7)":  "changes the primary key",
		"DELETE FROM meters WHERE random() < 0.5": "random()",
		"WITH d AS (DELETE FROM meters RETURNING id) SELECT * FROM d":                    "inside another statement",
		"SET TIME ZONE 'Asia/Tokyo'; DELETE FROM meters":                                 "earlier statement",
		"INSERT INTO log VALUES (2); DELETE FROM meters WHERE id IN (SELECT n FROM log)": "earlier statement",
		"INSERT INTO meters VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 8":            "changes the primary key",
	} {
		previewed := mcptest.Data[undoable](c.Write(sql, `"dry_run":true`))
		contains(t, previewed.warnings(), "cannot be saved", reason)
		equal(t, *previewed.Undoable, false)
	}
	c.Write("UPDATE log SET n = 2 WHERE n = 1").Fails("declined")
	contains(t, person.Asked(), "cannot be saved", "no primary key", "Rows affected: 1.")
	c.Write("TRUNCATE notes").Fails("declined")
	asked := person.Asked()
	contains(t, asked, "undo-write can put them back")
	lacks(t, asked, "not reversible")

	person.Accepts.Store(true)
	partly := mcptest.Data[undoable](c.Write("UPDATE log SET n = 2 WHERE n = 1; DELETE FROM meters WHERE id = 1"))
	contains(t, partly.warnings(), "Only part", "no primary key")
	contains(t, undoCall(c, partly.UndoID).OK().Text, "not_undone", "no primary key")
	lacks(t, c.Write("INSERT INTO meters VALUES (9)").OK().Text+c.Write("DELETE FROM meters WHERE id = 99").OK().Text, "undo_id")
}

func TestUndoAsksBeforeItReplacesAndSavesThatToo(t *testing.T) {
	person, directory, uri := &mcptest.Person{}, t.TempDir(), mcptest.Postgres(t, threeMeters)
	c := mcptest.Connect(t, mcptest.Serve(t, uri, savingTo(directory)), mcptest.ClientOptions{Elicit: person})
	equal(t, mcptest.Data[undoable](undoCall(c, mcptest.Data[undoable](c.Write("DELETE FROM meters WHERE id = 3")).UndoID)).RestoredRows, 1)
	equal(t, person.Asked(), "")

	id := mcptest.Data[undoable](c.Write("DELETE FROM meters WHERE id < 3")).UndoID
	c.Write("INSERT INTO meters VALUES (1, 'newer')").OK()
	contains(t, undoCall(c, id, `"dry_run":true`).OK().Text, `"missing_rows":1,"replaced_rows":1`, "replaces newer values")
	undoCall(c, id).Fails("declined")
	contains(t, person.Asked(), "public.meters: 1 missing, 1 replaced, in name.")
	undoCall(mcptest.Start(t, uri, savingTo(directory), confirming(mcpserver.ConfirmRequired)), id).Fails("--confirm required")
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), `[[1,"newer"],[3,"c-3"]]`)

	person.Accepts.Store(true)
	undone := mcptest.Data[undoable](undoCall(c, " `"+strings.ToUpper(id)+"`\n"))
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)
	undoCall(c, undone.UndoID).OK()
	equal(t, c.Rows("SELECT name FROM meters ORDER BY id"), `[["newer"],["b-2"],["c-3"]]`)
}

func TestSavedRowsBelongToOneDatabaseAndUser(t *testing.T) {
	mcptest.PostgresUser(t, "undoer", "first")
	directory, owner := t.TempDir(), mcptest.Postgres(t, threeMeters+"; GRANT ALL ON meters TO undoer; ALTER USER undoer PASSWORD 'first'")
	withPassword := func(password string) string {
		u, err := url.Parse(owner)
		must(t, err)
		u.User = url.UserPassword("undoer", password)
		return u.String()
	}
	id := mcptest.Data[undoable](mcptest.Start(t, withPassword("first"), savingTo(directory)).Write("DELETE FROM meters")).UndoID
	for _, other := range []string{owner, mcptest.Postgres(t, threeMeters)} {
		undoCall(mcptest.Start(t, other, savingTo(directory)), id).Fails("no rows are saved")
	}
	mcptest.Exec(t, owner, "ALTER USER undoer PASSWORD 'second'")
	anotherAddress := mcptest.Through(t, withPassword("second"), mcptest.NewProxy(t, mcptest.Address(t, owner)))
	c := mcptest.Start(t, anotherAddress, savingTo(directory))
	undoCall(c, "../"+id).Fails("26 letters")
	undoCall(c, id).OK()
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)
}

func TestSavingAndWritingThatGoWrong(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "undo")
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters+`; CREATE FUNCTION spare() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER spare BEFORE DELETE ON meters FOR EACH ROW WHEN (OLD.id = 3) EXECUTE FUNCTION spare()`), savingTo(directory))
	c.Write("UPDATE meters SET name = 1 / (id - id)").Fails("division by zero")
	c.Write("DELETE FROM metres").Fails("does not exist")
	files, err := os.ReadDir(directory)
	must(t, err)
	equal(t, len(files), 0)

	_, id, _ := strings.Cut(c.Write("DELETE FROM meters WHERE id = 1; INSERT INTO meters VALUES (2)").Fails("duplicate key").Text, "undo_id ")
	undoCall(c, id[:26]).OK()
	spared := mcptest.Data[undoable](c.Write("DELETE FROM meters WHERE id > 1"))
	contains(t, spared.warnings(), "affected 1 rows, but 2 were saved")
	c.Write("ALTER TABLE meters RENAME name TO title").OK()
	undoCall(c, spared.UndoID).Fails("no longer has the column name", "into:")
	contains(t, undoCall(c, spared.UndoID, `"into":"Rescued"`).OK().Text, `"table":"rescued","from":`, `"rows":2`)
	equal(t, c.Rows("SELECT * FROM rescued ORDER BY id"), `[["2","b-2"],["3","c-3"]]`)
	undoCall(c, spared.UndoID, `"into":"rescued"`).Fails("already exists")
}

func TestSavedWritesAreListedLoggedAndInTheHistory(t *testing.T) {
	var log bytes.Buffer
	uri, directory := mcptest.Postgres(t, threeMeters), t.TempDir()
	c := mcptest.Start(t, uri, savingTo(directory), func(o *mcpserver.Options) { o.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	type list struct {
		Writes []undo.Listed `json:"saved_writes"`
		Notice string
	}
	contains(t, c.Call("undo-write", "{}").OK().Text, `"saved_writes":[]`)
	first := mcptest.Data[undoable](c.Write("UPDATE meters SET name = 'postgresql://ann:hunter2@db/grid' WHERE id < 3")).UndoID
	contains(t, log.String(), "undo_id="+first)
	contains(t, c.Call("query-history", "{}").OK().Text, `"undo_id":"`+first)
	var last string
	for n := range 20 {
		last = mcptest.Data[undoable](c.Write(fmt.Sprintf("UPDATE meters SET name = '%d' WHERE id = 3", n))).UndoID
	}

	restarted := mcptest.Start(t, uri, savingTo(directory))
	newest := mcptest.Data[list](restarted.Call("undo-write", `{"undo_id":" "}`))
	equal(t, len(newest.Writes), 20)
	equal(t, newest.Writes[0].ID, last)
	contains(t, newest.Notice, "1 older", "skip: 20")
	oldest := mcptest.Data[list](restarted.Call("undo-write", `{"skip":20}`)).Writes[0]
	equal(t, fmt.Sprint(oldest.ID, oldest.Rows, oldest.ExpiresAt.Sub(oldest.SavedAt).Round(time.Hour)), first+"2 168h0m0s")
	contains(t, oldest.Statement, "UPDATE meters")
	lacks(t, oldest.Statement, "hunter2")
	equal(t, len(mcptest.Data[list](mcptest.Start(t, mcptest.Postgres(t, ""), savingTo(directory)).Call("undo-write", "{}")).Writes), 0)
}

func TestKWDBReadingsAndTagsAreUndone(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_undo", voltsTable, voltsRows, "INSERT INTO r (dev, site) VALUES (3, 'idle')")
	c := mcptest.Start(t, uri, savingTo(t.TempDir()))
	snapshot := rowsOf(c, "SELECT * FROM r ORDER BY dev, ts", "SELECT dev, site FROM [SHOW TAG VALUES FROM r] ORDER BY dev")
	writeAndUndo(t, c, snapshot, "DELETE FROM r WHERE dev = 1", 3)
	writeAndUndo(t, c, snapshot, "DELETE FROM r WHERE dev = 3", 1)
	writeAndUndo(t, c, snapshot, "UPDATE r SET site = 'west' WHERE dev = 2", 1)
	writeAndUndo(t, c, snapshot, "INSERT INTO r (ts, dev, hz) VALUES ('2026-08-01', 2, 50); INSERT INTO r (ts, dev) VALUES ('2026-08-01', 1)", 2)

	writer := mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_undo_writer", "INSERT ON TABLE r"), savingTo(t.TempDir()))
	contains(t, writer.Write("INSERT INTO r (ts, dev) VALUES ('2026-08-01', 1)").OK().Text, "cannot be saved")

	relational := mcptest.Start(t, kwdbtest.WithDatabase(uri, "mcp_undo_rel"), savingTo(t.TempDir()))
	relational.Write("CREATE TABLE k (id INT PRIMARY KEY, v FLOAT4); INSERT INTO k VALUES (1, 1.1e-7), (2, 2)").OK()
	writeAndUndo(t, relational, rowsOf(relational, "SELECT * FROM k ORDER BY id"), "UPSERT INTO k VALUES (1, 5)", 1)
	contains(t, relational.Write("DELETE FROM k LIMIT 1", `"dry_run":true`).OK().Text, "order them by the primary key")
	writeAndUndo(t, relational, rowsOf(relational, "SELECT * FROM k ORDER BY id"), "DELETE FROM k ORDER BY id DESC LIMIT 1", 1)
}
