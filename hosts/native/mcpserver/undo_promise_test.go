package mcpserver_test

import (
	"os"
	"path/filepath"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestAnUndoWorksWhateverTiesTheRows(t *testing.T) {
	for name, c := range map[string]struct {
		setup, write string
		saved        int
	}{
		"a cascade": {`CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u (id INT PRIMARY KEY, up INT REFERENCES t ON DELETE CASCADE);
			INSERT INTO t VALUES (1), (2); INSERT INTO u SELECT n, 1 + n / 1000 FROM generate_series(0, 1001) n`, "DELETE FROM t WHERE id = 1", 1001},
		"SET NULL from a partition": {`CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (9);
			CREATE TABLE u (id INT PRIMARY KEY, up INT REFERENCES t ON DELETE SET NULL); INSERT INTO t VALUES (1); INSERT INTO u VALUES (1, 1)`, "DELETE FROM low", 2},
		"a long chain in one table": {`CREATE TABLE t (id INT PRIMARY KEY, up INT REFERENCES t ON DELETE CASCADE); CREATE TABLE u (id INT);
			INSERT INTO t SELECT n, nullif(n - 1, 0) FROM generate_series(1, 30) n`, "DELETE FROM t WHERE id = 11", 20},
		"a shifted unique column": {`CREATE TABLE t (id INT PRIMARY KEY, pos INT UNIQUE); CREATE TABLE u (id INT);
			INSERT INTO t SELECT n, n FROM generate_series(1, 1200) n`, "UPDATE t SET pos = pos - 1", 1200},
		"a deferrable swap": {`CREATE TABLE t (id INT PRIMARY KEY DEFERRABLE, pos INT UNIQUE DEFERRABLE); CREATE TABLE u (id INT);
			INSERT INTO t VALUES (1, 1), (2, 2)`, "UPDATE t SET pos = 3 - pos", 2},
		"a rule on INSERT": {`CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE u (id INT); INSERT INTO t VALUES (1);
			CREATE RULE r AS ON INSERT TO t DO INSTEAD INSERT INTO u VALUES (NEW.id)`, "DELETE FROM t", 1},
		"a trigger on INSERT": {`CREATE TABLE t (id INT PRIMARY KEY, v INT); CREATE TABLE u (id INT); INSERT INTO u VALUES (0); INSERT INTO t VALUES (1, 5);
			CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE u SET id = id + NEW.v; RETURN NEW; END';
			CREATE TRIGGER adds BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`, "UPDATE t SET v = 6", 1},
		"equal NULLs": {`CREATE TABLE t (id INT PRIMARY KEY, code INT UNIQUE NULLS NOT DISTINCT, v INT); CREATE TABLE u (id INT); INSERT INTO t VALUES (1, NULL, 1)`,
			"INSERT INTO t VALUES (2, NULL, 2), (3, 3, 3) ON CONFLICT (code) DO UPDATE SET v = excluded.v", 1},
		"equal rows and no key": {"CREATE TABLE t (id INT); CREATE TABLE u (id INT); INSERT INTO t VALUES (1), (1), (2), (NULL)", "DELETE FROM t WHERE id = 1 OR id IS NULL", 3},
		"a dropped table":       {"CREATE TABLE t (id SERIAL PRIMARY KEY); CREATE TABLE u (id INT REFERENCES t); INSERT INTO t VALUES (1); INSERT INTO u VALUES (1)", "DROP TABLE u", 1},
		"a dropped column":      {"CREATE TABLE t (id INT PRIMARY KEY, v INT DEFAULT 7); CREATE TABLE u (id INT); INSERT INTO t VALUES (1, 1), (2, NULL)", "ALTER TABLE t DROP v", 1},
	} {
		t.Run(name, func(t *testing.T) {
			client := withDefaults(t, mcptest.Postgres(t, c.setup))
			snapshot := func() string {
				const rows = "SELECT (SELECT md5(string_agg(t::text, '' ORDER BY t::text)) FROM t), (SELECT md5(string_agg(u::text, '' ORDER BY u::text)) FROM u)"
				return client.Read(rows).Text
			}
			writeAndUndo(t, client, snapshot, c.write, c.saved)
		})
	}
}

func TestAnUndoThatMightFailIsNotPromised(t *testing.T) {
	const table = "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, -1);"
	for reason, c := range map[string]struct{ setup, write string }{
		"not validated":     {"ALTER TABLE t ADD CHECK (v > 0) NOT VALID", "DELETE FROM t"},
		"the rule keep":     {"CREATE RULE keep AS ON UPDATE TO t DO INSTEAD DELETE FROM t", "UPDATE t SET v = 1"},
		"the function wipe": {"CREATE FUNCTION wipe() RETURNS INT LANGUAGE sql AS 'DELETE FROM t RETURNING 2'", "INSERT INTO t VALUES (wipe())"},
		"the clock":         {"", "DELETE FROM t WHERE clock_timestamp() > '2020-01-01'"},
	} {
		client := withDefaults(t, mcptest.Postgres(t, table+c.setup))
		lacks(t, client.Write(c.write, confirmationOf(client.Write(c.write), reason)).OK().Text, "undo_id")
	}
}

func TestTriggersAreNamedAndTheirRowsSaved(t *testing.T) {
	c := withDefaults(t, mcptest.Postgres(t, `CREATE TABLE t (id TEXT PRIMARY KEY, v INT); INSERT INTO t VALUES ('a', 1), ('b', 1);
		CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id = lower(NEW.id); RETURN NEW; END';
		CREATE TRIGGER lowers BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`))
	const upsert, remove = "INSERT INTO t VALUES ('A', 2) ON CONFLICT (id) DO UPDATE SET v = 2", "DELETE FROM t WHERE id = 'a'"
	replaced := mcptest.Data[undoable](c.Write(upsert, confirmationOf(c.Write(upsert), "the trigger lowers")))
	equal(t, replaced.SavedRows, 1)
	c.Write("UPDATE t SET v = 3 WHERE id = 'b'").OK()
	undoCall(c, replaced.UndoID).OK()
	equal(t, c.Rows("SELECT * FROM t ORDER BY id"), `[["a",1],["b",3]]`)

	removed := mcptest.Data[undoable](c.Write(remove, confirmationOf(c.Write(remove), "an undo would set off the trigger lowers")))
	contains(t, undoCall(c, removed.UndoID, `"dry_run":true`).OK().Text, "sets off the trigger lowers of t")
}

func TestTheRowsUpToNowAreThoseThatWereSaved(t *testing.T) {
	c := withDefaults(t, mcptest.Postgres(t, `CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMPTZ);
		INSERT INTO t SELECT n, now() + n * INTERVAL '1 ms' FROM generate_series(1, 20000) n`))
	deleted := c.Write("DELETE FROM t WHERE at < now() + $1 * INTERVAL '1 s'", `"params":[1]`)
	equal(t, mcptest.Data[undoable](deleted).SavedRows, int(deleted.Table().AffectedRows))
	undoCall(c, mcptest.Data[undoable](deleted).UndoID).OK()
	equal(t, c.Rows("SELECT count(*) FROM t"), "[[20000]]")
}

func TestAnUndoRemovesWhatAnImportAddedButSetsOffNoCascade(t *testing.T) {
	directory := t.TempDir()
	must(t, os.WriteFile(filepath.Join(directory, "m.csv"), []byte("id,name\n3,new\n4,added\n"), 0o600))
	c := withDefaults(t, mcptest.Postgres(t, threeMeters+"; CREATE TABLE notes (id INT PRIMARY KEY, meter INT8 REFERENCES meters ON DELETE CASCADE)"),
		func(o *mcpserver.Options) { o.ImportDir = directory })
	imported := c.Call("import-file", `{"path":"m.csv","table":"meters","on_conflict":"overwrite"}`)
	lacks(t, imported.OK().Text, "reversible")
	id := mcptest.Data[undoable](imported).UndoID
	c.Write("INSERT INTO notes VALUES (1, 4)").OK()
	lacks(t, undoCall(c, id).Fails("refer to them", "notes", "into:").Text, "the same call puts back")
	equal(t, c.Rows("SELECT count(*) FROM notes"), "[[1]]")
	c.Write("DELETE FROM notes").OK()
	contains(t, undoCall(c, id).OK().Text, `"restored_rows":1,"removed_rows":1`)
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)
}

func TestKWDBAnUndoIsRightUnderEveryDedupRule(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_undo_rules", voltsTable, voltsRows)
	setRule := func(rule string) { mcptest.Exec(t, uri, "SET CLUSTER SETTING ts.dedup.rule = '"+rule+"'") }
	t.Cleanup(func() { setRule("override") })
	c := withDefaults(t, uri)
	snapshot := rowsOf(c, "SELECT * FROM r ORDER BY dev, ts")
	const overwrite = "INSERT INTO r (ts, dev, hz) VALUES ('2026-08-01', 1, 50)"
	before := snapshot()
	for _, rules := range [][2]string{{"merge", "merge"}, {"override", "merge"}, {"override", "keep.experimental"}} {
		setRule(rules[0])
		id := mcptest.Data[undoable](c.Write(overwrite)).UndoID
		setRule(rules[1])
		for range 2 {
			undoCall(c, id).OK()
			equal(t, snapshot(), before)
		}
	}
	confirmationOf(c.Write("DELETE FROM r WHERE dev = 1"), "keep.experimental")
}

func TestKWDBDropsAndCascadesAreUndone(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_undo_drops", voltsTable, voltsRows, "INSERT INTO r (dev, site) VALUES (3, 'idle')")
	c := withDefaults(t, uri)
	snapshot := func() string {
		return c.Read("SELECT ts, volts, hz, dev, site FROM r ORDER BY dev, ts").Text + c.Read("SELECT dev, site FROM [SHOW TAG VALUES FROM r] ORDER BY dev").Text
	}
	writeAndUndo(t, c, snapshot, "DELETE FROM r WHERE dev = 2; INSERT INTO r (ts, dev, site) VALUES ('2026-08-01', 2, 'new'), ('2026-08-02', 9, 'new')", 2)
	writeAndUndo(t, c, snapshot, "ALTER TABLE r DROP COLUMN volts", 3)
	writeAndUndo(t, c, snapshot, "ALTER TABLE r DROP TAG site", 3)
	writeAndUndo(t, c, snapshot, "DROP TABLE r", 6)
	writeAndUndo(t, c, snapshot, "DROP DATABASE mcp_undo_drops_ts CASCADE", 6)

	c = withDefaults(t, kwdbtest.WithDatabase(uri, "mcp_undo_drops_rel"))
	c.Write(`CREATE TABLE t (id INT PRIMARY KEY, pos INT UNIQUE, note TEXT); CREATE TABLE u (id INT PRIMARY KEY, up INT REFERENCES t ON DELETE CASCADE);
		INSERT INTO t VALUES (1, 1, ''), (2, 2, ''), (3, 3, e'a\x00b'); INSERT INTO u VALUES (1, 1), (2, 1), (3, 2)`).OK()
	snapshot = func() string {
		return c.Read("SELECT * FROM t ORDER BY id").Text + c.Read("SELECT * FROM u ORDER BY id").Text
	}
	writeAndUndo(t, c, snapshot, "DELETE FROM t WHERE id = 1", 3)
	writeAndUndo(t, c, snapshot, "UPDATE t SET pos = pos - 1 WHERE id < 3", 2)
	writeAndUndo(t, c, snapshot, "DROP TABLE u", 3)
	confirmationOf(c.Write("DELETE FROM t WHERE id = 3"), "NUL")
}

func TestKWDBAnInsertFromRelationalTablesAloneFailsInItsPreview(t *testing.T) {
	c := withDefaults(t, mcptest.KWDB(t, "mcp_source", voltsTable, voltsRows,
		"CREATE TABLE mcp_source_rel.s (ts TIMESTAMPTZ, dev INT4)", "INSERT INTO mcp_source_rel.s VALUES ('2026-01-01', 1)"))
	c.Write("INSERT INTO r (ts, dev) SELECT ts, dev FROM mcp_source_rel.s", `"dry_run":true`).Fails("import-file", "sql.ts_insert_select_limit.enabled")
	c.Write("INSERT INTO r (ts, dev) SELECT s.ts, 7 FROM mcp_source_rel.s AS s JOIN r ON r.dev = 2").OK()
}
