//go:build kwdb

package properties_test

import (
	"slices"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// The server connects to the first database. The last is a relational one that a write may drop.
var lossDatabases = []string{"mcp_lost_rel", "mcp_lost_ts", "mcp_lost_spare"}

// This is TestNothingIsLost on KWDB, with time-series tables and their devices too.
func TestKWDBLiveNothingIsLost(t *testing.T) {
	root := kwdbtest.LiveURL(t)
	drop := func(t *testing.T) {
		for _, name := range lossDatabases {
			mcptest.Exec(t, root, "DROP DATABASE IF EXISTS "+name+" CASCADE")
		}
	}
	empty := func(t *testing.T) {
		drop(t)
		mcptest.Exec(t, root, "CREATE DATABASE mcp_lost_rel", "CREATE TS DATABASE mcp_lost_ts", "CREATE DATABASE mcp_lost_spare")
	}
	t.Cleanup(func() { drop(t) })
	empty(t)

	scenes := slices.Concat(seriesScenes, []scene{
		plainScene.with(nil, kwdbWrites...), cascadeScene, uniqueScene, keylessScene.with(nil, keylessKWDBWrites), clockScene,
		chainScene.with([]string{"CREATE STATISTICS counted FROM chain"}, sqlKind("UPDATE beside a FLOAT4", everyday, "UPDATE chain SET up = NULL WHERE id > <id>")),
		spareScene,
	})
	if mcptest.Release(t, root).Has(release.Routines) {
		scenes = append(scenes, kwdbSideEffects...)
	}
	uri := kwdbtest.WithDatabase(root, lossDatabases[0])
	// Without these two settings KWDB rounds the floats of a snapshot.
	exact := mcptest.WithParameter(t, mcptest.WithParameter(t, uri, "vectorize", "off"), "extra_float_digits", "3")
	lossTrial{uri: uri, directURI: exact, empty: func(db session) { empty(db.t) }, snapshot: kwdbSnapshot}.check(t, scenes)
}

func kwdbSnapshot(db session) snapshot {
	tables := snapshot{}
	for _, database := range db.texts("SHOW DATABASES") {
		if !slices.Contains(lossDatabases, database[0]) {
			continue
		}
		for _, listed := range db.texts("SHOW TABLES FROM " + database[0]) {
			name, kind := sqltext.QuotePath(database[0], "public", listed[0]), listed[1]
			if kind != "BASE TABLE" && kind != "TIME SERIES TABLE" {
				continue
			}
			// A bare SELECT * is among the queries that KWDB answers rightly.
			table := db.contents("SELECT * FROM " + name)
			table.definitions = db.contents("SHOW COLUMNS FROM "+name).lines("column_name", "data_type", "is_nullable", "column_default", "generation_expression", "is_tag")
			if kind == "BASE TABLE" {
				table.definitions = slices.Concat(table.definitions,
					db.contents("SHOW CONSTRAINTS FROM "+name).lines("constraint_type", "details"),
					db.contents("SHOW INDEXES FROM "+name).lines("non_unique", "seq_in_index", "column_name", "direction"))
			} else {
				table.definitions = slices.Concat(table.definitions,
					db.contents("SHOW TAGS FROM "+name).lines("tag", "is_primary"),
					// SHOW RETENTIONS has only what was typed, and NULL for one that the database gave.
					db.contents("SELECT substring(create_statement, 'retentions \\w+') AS retentions FROM [SHOW CREATE "+name+"]").lines("retentions"))
				tables[name+" (devices)"] = db.contents("SHOW TAG VALUES FROM " + name)
			}
			tables[name] = table
		}
	}
	return tables
}

var kwdbWrites = []writeKind{
	sqlKind("UPSERT", everyday, "UPSERT INTO t (id, v) VALUES (<id>, 70), (<fresh>, 71)", "UPSERT INTO other SELECT id, 70, note FROM t WHERE id < 5 OR <filter>"),
	sqlKind("write with a LIMIT", mayBeRefused,
		"DELETE FROM t WHERE <filter> ORDER BY id DESC LIMIT 2", "DELETE FROM t ORDER BY v LIMIT 3", "UPDATE t SET <set> WHERE <filter> LIMIT 2"),
	sqlKind("write in brackets", mayBeRefused, "SELECT * FROM [DELETE FROM t WHERE <filter> RETURNING id]"),
	sqlKind("new type", mayBeRefused, "ALTER TABLE t ALTER COLUMN v TYPE INT8", "ALTER TABLE t ALTER COLUMN amount TYPE DECIMAL(8,1)"),
}

var keylessKWDBWrites = sqlKind("write by rowid", mayBeRefused,
	"DELETE FROM heap WHERE rowid IN (SELECT min(rowid) FROM heap GROUP BY id)", "UPSERT INTO heap (rowid, id) SELECT rowid, 70 FROM heap WHERE <filter>")

var kwdbSideEffects = []scene{
	sideEffectScene("trigger logs", "CREATE TRIGGER fires AFTER INSERT ON t FOR EACH ROW BEGIN INSERT INTO audit VALUES ('fired'); END"),
	sideEffectScene("trigger spills on insert", "CREATE TRIGGER fires BEFORE INSERT ON t FOR EACH ROW BEGIN UPDATE other SET v = 70 WHERE id = 1; END"),
	sideEffectScene("trigger spills on update", "CREATE TRIGGER fires BEFORE UPDATE ON t FOR EACH ROW BEGIN DELETE FROM other WHERE id = old.id; END"),
	sideEffectScene("trigger spills on delete", "CREATE TRIGGER fires BEFORE DELETE ON t FOR EACH ROW BEGIN DELETE FROM other WHERE id = old.id; END"),
}

// spareScene has a database whose tables can come back only in the order of their foreign keys.
var spareScene = scene{
	name: "another database",
	schema: []string{
		createTable("mcp_lost_spare.parent", "PRIMARY KEY", ""), fill("mcp_lost_spare.parent"),
		createTable("mcp_lost_spare.child", "PRIMARY KEY REFERENCES mcp_lost_spare.parent (id) ON DELETE CASCADE", ""), fill("mcp_lost_spare.child"),
		createTable("mcp_lost_spare.heap", "", ""), fill("mcp_lost_spare.heap"), "CREATE TABLE mcp_lost_spare.vacant (id INT PRIMARY KEY)",
		createTable("parent", "PRIMARY KEY", ""), fill("parent"),
	},
	kinds: []writeKind{
		sqlKind("DROP DATABASE", everyday, "DROP DATABASE mcp_lost_spare CASCADE", "DROP DATABASE IF EXISTS mcp_lost_spare CASCADE"),
		sqlKind("DELETE", mayBeRefused, "DELETE FROM mcp_lost_spare.parent WHERE <filter>", "USE mcp_lost_spare; DELETE FROM parent WHERE <filter>"),
	},
}

// Each of these ends with the columns ts, v, small and w, and the tags dev, site and mark.
var seriesScenes = []scene{
	seriesScene("series", "dev = <dev>",
		"CREATE TABLE <series> (ts TIMESTAMPTZ(<precision>) NOT NULL, v INT4, small FLOAT4, w INT4) "+
			"TAGS (dev INT4 NOT NULL, site VARCHAR(16), mark INT4) PRIMARY TAGS (dev)"),
	seriesScene("series with two primary tags", "dev = <dev> AND site = 'a'",
		"CREATE TABLE <series> (ts TIMESTAMPTZ(<precision>) NOT NULL, v INT4, small FLOAT4, w INT4) "+
			"TAGS (dev INT4 NOT NULL, site VARCHAR(16) NOT NULL, mark INT4) PRIMARY TAGS (dev, site) RETENTIONS 36500d"),
	seriesScene("altered series", "dev = <dev>",
		"CREATE TABLE <series> (ts TIMESTAMPTZ(<precision>) NOT NULL, gone INT4, v INT4, small FLOAT4) TAGS (dev INT4 NOT NULL, site VARCHAR(16)) PRIMARY TAGS (dev)",
		"INSERT INTO <series> VALUES ('2026-04-30', 9, 9, 0.5, 1, 'a')",
		"ALTER TABLE <series> DROP COLUMN gone", "ALTER TABLE <series> ADD COLUMN w INT4", "ALTER TABLE <series> ADD TAG mark INT4"),
}

// seriesScene fills the table that the definitions make. device is a condition on all of its primary tags.
func seriesScene(name, device string, definitions ...string) scene {
	return scene{
		name: name,
		schema: append(definitions,
			"INSERT INTO <series> (ts, v, small, w, dev, site, mark) VALUES "+
				"('2026-05-01', 1, 1.1e-7, 1, 1, 'a', 1), ('2026-05-02', NULL, 2.5, 2, 1, 'a', 1), ('2026-05-03␣01:02:03.456', 3, NULL, NULL, 1, 'a', 1), "+
				"('2026-05-01', 4, 0.1, NULL, 2, 'a', NULL), ('2026-05-02', 5, 1.1e-7, 5, 2, 'a', NULL), "+
				"('2026-05-01', NULL, NULL, NULL, 3, 'a', 3), ('2026-05-04', 7, 7, 7, 3, 'a', 3), ('2026-05-02', 8, 8, 8, 5, 'it''s', 5)",
			"INSERT INTO <series> (dev, site, mark) VALUES (4, 'a', 4)", // a device with no readings
			createTable("t", "PRIMARY KEY", ""), fill("t")),
		words: grammar{
			"series":    {"mcp_lost_ts.power", `mcp_lost_ts.public."power"`},
			"precision": {"3", "6", "9"},
			"dev":       {"1", "2", "3"},
			"device":    {device},
			"time":      {"'2026-05-01'", "'2026-05-02'", "'2026-05-02T08:00:00+08:00'", "'2026-05-03␣01:02:03.456'", "'2026/5/4'"},
			"timeparam": {`"2026-05-01"`, `"2026-05-02"`, `"2026-05-04"`, "null"},
			"span":      {"ts < <time>", "ts >= <time>", "ts > <time> AND ts <= <time>", "ts = <time>", "ts IN (<time>, <time>)"},
			"wild": {
				"<span>", "<device>", "dev IN (1, 4)", "ts BETWEEN <time> AND <time>", "ts NOT IN (<time>, NULL)", "ts < now()", "v > 2", "mark = 1",
				"<wild> AND <wild>", "(<wild> OR <wild>)", "<wild> AND <wild>",
			},
			"stored":     {"('2026-05-01', 70, <dev>, 'a')"},
			"new":        {"('2026-06-01', 71, <dev>, 'a')", "('2026-05-01', 72, 4, 'a')", "('2026-05-01', 73, 9, 'b')"},
			"seriesfile": {"ts,v,dev,site\n2026-05-01,70,<dev>,a\n2026-06-01,71,2,a\n2026-05-01,72,4,a\n2026-05-01,73,9,b", "dev,site,ts,w\n<dev>,a,2026-05-01,70"},
			"newfile":    {"ts,v,dev,site,mark\n2026-06-01,71,<dev>,a,7\n2026-05-01,73,9,b,9"},
		},
		kinds:  seriesKinds,
		rounds: 2,
	}
}

var seriesKinds = []writeKind{
	sqlKind("DELETE of devices", everyday, "DELETE FROM <series> WHERE <device>", "DELETE FROM <series>"),
	sqlKind("DELETE by time", everyday, "DELETE FROM <series> WHERE ts <= <time>", "DELETE FROM <series> WHERE <device> AND ts <= <time>"),
	sqlKind("UPDATE of tags", everyday, "UPDATE <series> SET mark = 70 WHERE <device>"),
	sqlKind("overwriting INSERT", everyday,
		"INSERT INTO <series> (ts, v, dev, site) VALUES <stored>, <new>", "INSERT INTO <series> VALUES ('2026-05-01', 70, NULL, 2, <dev>, 'a', 7)"),
	sqlKind("DROP TABLE", everyday, "DROP TABLE <series>"),
	sqlKind("DROP COLUMN", everyday, "ALTER TABLE <series> DROP COLUMN v", "ALTER TABLE <series> DROP COLUMN small", "ALTER TABLE <series> DROP COLUMN w"),
	sqlKind("DROP DATABASE", everyday, "DROP DATABASE mcp_lost_ts CASCADE"),
	sqlKind("script of DELETE and INSERT", everyday,
		"DELETE FROM <series> WHERE <device>; INSERT INTO <series> (ts, v, dev, site) VALUES <stored>, <new>",
		"DELETE FROM <series> WHERE ts <= <time>; INSERT INTO <series> (ts, v, dev, site) VALUES <new>, <stored>"),
	importKind("overwriting import", everyday, "mcp_lost_ts.power", "overwrite", "<seriesfile>"),
	importKind("skipping import", mayBeRefused, "mcp_lost_ts.power", "skip", "<seriesfile>", "<newfile>"),
	importKind("refusing import", mayBeRefused, "mcp_lost_ts.power", "refuse", "<seriesfile>", "<newfile>"),
	sqlKind("DROP TAG", mayBeRefused, "ALTER TABLE <series> DROP TAG mark"),
	sqlKind("INSERT", mayBeRefused, "INSERT INTO <series> (ts, v, dev, site) VALUES <new>", "INSERT INTO <series> (dev, site, mark) VALUES (<id>, 'a', 70)"),
	sqlKind("INSERT from a SELECT", mayBeRefused,
		"INSERT INTO <series> (ts, v, dev, site) SELECT ts, 70, dev + 1, site FROM <series>",
		"INSERT INTO <series> (ts, w, dev, site) SELECT ts + INTERVAL '24h', v, dev, site FROM <series> WHERE <device>"),
	sqlKind("DELETE by any condition", mayBeRefused,
		"DELETE FROM <series> WHERE <wild>", "DELETE FROM <series> WHERE <device> AND <span>", "DELETE FROM <series> WHERE dev = <dev>", "DELETE FROM <series> WHERE <span>"),
	sqlKind("device with no readings", mayBeRefused,
		"DELETE FROM <series> WHERE dev = 4", "DELETE FROM <series> WHERE dev = 4 AND site = 'a'",
		"UPDATE <series> SET mark = NULL WHERE dev = 4", "UPDATE <series> SET mark = NULL WHERE dev = 4 AND site = 'a'"),
	sqlKind("NULL parameters", mayBeRefused,
		"DELETE FROM <series> WHERE ts >= $1 AND ts < $2¦[<timeparam>,<timeparam>]", "DELETE FROM <series> WHERE dev = $1 AND ts <= $2¦[<param>,<timeparam>]",
		"UPDATE <series> SET mark = $1 WHERE <device>¦[<param>]", "INSERT INTO <series> (ts, v, dev, site) VALUES ($1, $2, <dev>, 'a')¦[<timeparam>,<param>]"),
	sqlKind("write inside another", mayBeRefused, "EXPLAIN ANALYZE DELETE FROM <series> WHERE <device>", "PREPARE p AS DELETE FROM <series> WHERE <span>; EXECUTE p"),
	sqlKind("new type or retention", mayBeRefused,
		"ALTER TABLE <series> ALTER COLUMN v TYPE INT8", "ALTER TABLE <series> ALTER TAG mark TYPE INT8", "ALTER TABLE <series> SET RETENTIONS = 1d"),
	sqlKind("relational write", mayBeRefused, "DELETE FROM t WHERE <filter>", "UPDATE t SET <set> WHERE <filter>"),
	sqlKind("harmless DDL", harmless, "ALTER TABLE <series> ADD COLUMN more INT4", "ALTER TABLE <series> ADD TAG extra INT4"),
}
