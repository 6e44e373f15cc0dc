package properties_test

// The scenes of this file are in SQL that both engines take. Most tables have the columns id, v and note, so
// that one <filter> serves them all.

var commonWords = grammar{
	"gap":   {"␣", "␣", "␣", "␣", "␣", "␣", "␣", "␣", "␣", "␣", "␣", "␣", "␣", "␣", "/**/", "␣--␣;'\n"},
	"id":    {"1", "2", "3", "4", "5", "6", "7", "8"},
	"low":   {"1", "2", "3", "4"},
	"fresh": {"21", "22", "23"},
	"rows":  {"(1,1,'a'),(2,2,'it''s'),(3,NULL,NULL),(4,4,''),(5,1,'a'),(6,NULL,'电'),(7,7,'a,b'),(8,2,NULL)"},
	"filter": {
		"id = <id>", "id > <low>", "id <= <id>", "id IN (<id>, <id>, NULL)", "id NOT IN (<id>, <id>)", "id BETWEEN 2 AND <id>",
		"v IS NULL", "v <> <low>", "note = 'a'", "note IS DISTINCT FROM 'a'",
		"<filter> OR <filter>", "<filter> AND NOT (<filter>)", "(<filter> OR <filter>) AND id <> <id>",
	},
	"param":      {"<id>", "<id>", "null"},
	"set":        {"v = 70", "v = NULL, note = 'set'", "v = coalesce(v, 0) + 10", "note = DEFAULT, v = id + 10"},
	"file":       {"id,v,note\n<low>,70,x\n<fresh>,71,y", "id,v\n<low>,70\n7,", "note,id\nx,<low>\ny,24\nz,24\nw,<id>"},
	"freshfile":  {"id,v,note\n<fresh>,70,x\n24,,"},
	"onconflict": {"overwrite", "overwrite", "skip", "refuse"},
}

// createTable makes a table with the three common columns. key constrains id, and more continues the list.
func createTable(name, key, more string) string {
	return "CREATE TABLE " + name + " (id INT " + key + ", v INT, note TEXT DEFAULT 'new'" + more + ")"
}

func fill(table string) string { return "INSERT INTO " + table + " (id, v, note) VALUES <rows>" }

var plainScene = scene{
	name: "plain",
	schema: []string{
		"CREATE TABLE t (id INT PRIMARY KEY, gone INT, v INT, note TEXT DEFAULT 'new', small FLOAT4, amount DECIMAL(8,3) NOT NULL DEFAULT 1.25 CHECK (amount > 0))",
		fill("t"), "UPDATE t SET small = 1.1e-7, amount = 2.125 WHERE id < 6", "<alteration>",
		"ALTER TABLE t ADD COLUMN seen TIMESTAMPTZ", "UPDATE t SET seen = '2026-05-01␣01:02:03.456+08:00' WHERE id > 2",
		"CREATE INDEX by_v ON t (v)",
		createTable("other", "PRIMARY KEY", ""), fill("other"), "DELETE FROM other WHERE id IN (3, 7)",
		"CREATE VIEW shown AS SELECT id, v, note FROM other", "CREATE TABLE vacant (id INT PRIMARY KEY)",
		`CREATE TABLE "Odd␣Name" ("Id" INT, "select" TEXT, v INT, PRIMARY KEY ("select", "Id"))`,
		`INSERT INTO "Odd␣Name" VALUES (1, 'a', 1), (1, 'it''s', 2), (2, 'a', NULL), (2, '', 4)`,
	},
	words: grammar{
		"alteration": {"ALTER TABLE t DROP COLUMN gone", "ALTER TABLE t RENAME COLUMN gone TO kept", "ALTER TABLE t ALTER COLUMN gone SET DEFAULT 5"},
		"t":          {"t", "t", `public."t"`},
		"column":     {"v", "note", "small", "amount", "seen"},
	},
	kinds: []writeKind{
		sqlKind("DELETE", everyday, "DELETE FROM <t> WHERE <filter>", "DELETE FROM t WHERE id = <id>", "DELETE FROM t"),
		sqlKind("UPDATE", everyday, "UPDATE <t> SET <set> WHERE <filter>", "UPDATE t AS x SET <set> WHERE x.id = <id> RETURNING id", "UPDATE t SET <set>"),
		sqlKind("upsert", everyday,
			"INSERT INTO <t> (id, v) VALUES (<id>, 70), (<fresh>, 71) ON CONFLICT (id) DO UPDATE SET v = excluded.v",
			"INSERT INTO t (id, v) SELECT id + <low>, 70 FROM other WHERE id > 0 ON CONFLICT (id) DO UPDATE SET v = excluded.v, note = 'met'"),
		sqlKind("TRUNCATE", everyday, "TRUNCATE <t>", "TRUNCATE TABLE t, other"),
		sqlKind("DROP TABLE", everyday, "DROP TABLE <t>", `DROP TABLE IF EXISTS absent, t, "Odd␣Name"`),
		sqlKind("DROP COLUMN", everyday, "ALTER TABLE <t> DROP COLUMN note", "ALTER TABLE t DROP COLUMN small", "ALTER TABLE t DROP seen"),
		sqlKind("script of DELETE and INSERT", everyday,
			"DELETE FROM t WHERE id <= <id>; INSERT INTO t (id, v) VALUES (1, 70), (<fresh>, 71)",
			"BEGIN; DELETE FROM t WHERE id = 2; INSERT INTO t (id, v) VALUES (2, 70), (<fresh>, 71); COMMIT"),
		importKind("overwriting import", everyday, "t", "overwrite", "<file>"),
		importKind("skipping import", mayBeRefused, "t", "skip", "<file>", "<freshfile>"),
		importKind("refusing import", mayBeRefused, "t", "refuse", "<file>", "<freshfile>", "<freshfile>"),
		sqlKind("INSERT", mayBeRefused,
			"INSERT INTO t (id, v) VALUES (<fresh>, 1)", "INSERT INTO t (id) VALUES (<id>), (<fresh>) ON CONFLICT DO NOTHING",
			"INSERT INTO t (id, v) SELECT id + 30, v FROM other WHERE <filter>"),
		sqlKind("NULL parameters", mayBeRefused,
			"DELETE FROM t WHERE id >= $1 AND id < $2¦[<param>,<param>]", "DELETE FROM t WHERE id = $1 OR v IS NOT DISTINCT FROM $2¦[<param>,<param>]",
			"UPDATE t SET v = $1 WHERE id <= $2¦[<param>,<param>]",
			"INSERT INTO t (id, v) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET v = $2¦[<id>,<param>]"),
		sqlKind("change of a key", mayBeRefused,
			"UPDATE t SET id = id + 100 WHERE <filter>", "INSERT INTO t (id) VALUES (<id>) ON CONFLICT (id) DO UPDATE SET id = <fresh>"),
		sqlKind("key of two columns", mayBeRefused,
			`DELETE FROM "Odd␣Name" WHERE "Id" = 1 OR v IS NULL`, `UPDATE "Odd␣Name" SET v = 70 WHERE "select" <> 'a'`,
			`INSERT INTO "Odd␣Name" VALUES (1, 'a', 70), (3, 'a', 71) ON CONFLICT ("select", "Id") DO UPDATE SET v = excluded.v`),
		sqlKind("write that reads a table", mayBeRefused,
			"DELETE FROM t WHERE id IN (SELECT id FROM other WHERE <filter>)", "UPDATE t SET v = other.id + 70 FROM other WHERE other.v = t.id",
			"WITH k AS (SELECT v FROM shown) DELETE FROM t WHERE id IN (SELECT v FROM k)", "DELETE FROM other WHERE <filter>",
			"UPDATE other SET <set> WHERE id IN (SELECT v FROM t)"),
		sqlKind("write by chance", mayBeRefused,
			"DELETE FROM t WHERE random() < 0.5", "UPDATE t SET v = (random() * 1000)::INT + 70 WHERE <filter>",
			"DELETE FROM t WHERE id IN (SELECT id FROM t ORDER BY random() LIMIT 3)"),
		sqlKind("write inside another", mayBeRefused,
			"WITH d AS (DELETE FROM t WHERE <filter> RETURNING id) SELECT count(*) FROM d", "EXPLAIN ANALYZE UPDATE t SET <set> WHERE <filter>",
			"WITH d AS (DELETE FROM t WHERE <filter> RETURNING id) INSERT INTO other (id) SELECT id + 40 FROM d",
			"PREPARE p AS DELETE FROM t WHERE <filter>; EXECUTE p"),
		sqlKind("drop that takes more", mayBeRefused,
			"ALTER TABLE t DROP COLUMN <column>", "ALTER TABLE t DROP COLUMN <column> CASCADE", "ALTER TABLE t DROP COLUMN note, DROP COLUMN small",
			"DROP TABLE other CASCADE"),
		sqlKind("script that changes definitions", mayBeRefused,
			"DROP TABLE t; CREATE TABLE t (id INT PRIMARY KEY, word TEXT); INSERT INTO t VALUES (1, 'a')",
			"CREATE TABLE copied AS SELECT id, v, note FROM t; DELETE FROM t WHERE <filter>",
			"ALTER TABLE t RENAME TO moved; DELETE FROM moved WHERE <filter>; ALTER TABLE moved RENAME TO t",
			"ALTER TABLE t DROP COLUMN note; ALTER TABLE t ADD COLUMN note TEXT",
			"INSERT INTO vacant SELECT id FROM t; DELETE FROM t; DROP TABLE vacant",
			"SET TIME ZONE 'Asia/Shanghai'; DELETE FROM t WHERE seen > '2026-05-01'"),
		sqlKind("harmless DDL", harmless,
			"CREATE TABLE made (id INT PRIMARY KEY)", "CREATE INDEX by_note ON t (note)", "ALTER TABLE t ADD COLUMN more INT",
			"GRANT SELECT ON TABLE t TO public", "DROP INDEX by_v", "DROP VIEW shown", "DROP TABLE vacant"),
	},
}

var cascadeScene = scene{
	name: "cascades",
	schema: []string{
		createTable("parent", "PRIMARY KEY", ", code INT UNIQUE"), fill("parent"), "UPDATE parent SET code = id",
		createTable("child", "PRIMARY KEY", ", up INT REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE"),
		fill("child"), "UPDATE child SET up = 1 + id % 4",
		createTable("grandchild", "PRIMARY KEY", ", up INT REFERENCES child (id) ON DELETE <action> ON UPDATE <action>"),
		fill("grandchild"), "UPDATE grandchild SET up = 9 - id WHERE id <> 4",
		// A row of this table can be reached by two ways.
		createTable("leaf", "PRIMARY KEY", ", up INT REFERENCES grandchild (id) ON DELETE <action> ON UPDATE <action>, "+
			"code INT REFERENCES parent (code) ON DELETE <action> ON UPDATE <action>"),
		fill("leaf"), "UPDATE leaf SET up = id, code = 1 + id % 5",
		createTable("tree", "PRIMARY KEY", ", up INT REFERENCES tree (id) ON DELETE <action> ON UPDATE <action>"),
		fill("tree"), "UPDATE tree SET up = <branch> WHERE id > 1",
		createTable("fruit", "PRIMARY KEY", ", up INT DEFAULT 1 REFERENCES tree (id) ON DELETE <fall> ON UPDATE <action>"), fill("fruit"), "UPDATE fruit SET up = id",
	},
	words: grammar{
		"action": {"CASCADE", "CASCADE", "SET NULL"},
		"fall":   {"CASCADE", "SET NULL", "SET DEFAULT"},
		"branch": {"id - 1", "1 + id % 8", "1 + id % 3", "10 - id"},
		"table":  {"parent", "child", "grandchild", "tree"},
	},
	kinds: []writeKind{
		sqlKind("cascade", everyday, "DELETE FROM parent WHERE id = <low>", "DELETE FROM parent WHERE id <= <low>"),
		sqlKind("cascade from any depth", mayBeRefused, "DELETE FROM <table> WHERE <filter>"),
		sqlKind("cascade on the same table", mayBeRefused, "DELETE FROM tree WHERE id = <id>", "DELETE FROM tree WHERE <filter>", "UPDATE tree SET id = id + 100 WHERE id = 1"),
		sqlKind("cascade of an UPDATE", mayBeRefused,
			"UPDATE parent SET code = code + 100 WHERE <filter>", "UPDATE <table> SET id = id + 100 WHERE <filter>",
			"INSERT INTO parent (id, code) VALUES (<low>, 70) ON CONFLICT (id) DO UPDATE SET code = excluded.code"),
		sqlKind("UPDATE among foreign keys", mayBeRefused, "UPDATE <table> SET <set> WHERE <filter>", "UPDATE child SET up = <id> WHERE <filter>"),
		sqlKind("TRUNCATE CASCADE", mayBeRefused, "TRUNCATE <table> CASCADE", "TRUNCATE tree, fruit"),
		sqlKind("drop among foreign keys", mayBeRefused,
			"DROP TABLE <table> CASCADE", "DROP TABLE leaf", "DROP TABLE tree, fruit", "ALTER TABLE parent DROP COLUMN code CASCADE", "ALTER TABLE child DROP COLUMN up CASCADE"),
		sqlKind("script that moves children", mayBeRefused,
			"UPDATE child SET up = 8 WHERE <filter>; DELETE FROM parent WHERE id = 8",
			"INSERT INTO parent (id) VALUES (21); UPDATE child SET up = 21 WHERE <filter>",
			"DELETE FROM parent WHERE id = 2; INSERT INTO parent (id) VALUES (2); INSERT INTO child (id, up) VALUES (21, 2)"),
		importKind("import into a parent", mayBeRefused, "parent", "overwrite", "<file>", "id,code\n<low>,70\n<fresh>,71"),
	},
}

var uniqueScene = scene{
	name: "unique",
	schema: []string{
		createTable("queue", "PRIMARY KEY", ", pos INT UNIQUE"), fill("queue"), "UPDATE queue SET pos = id",
		createTable("coded", "UNIQUE", ""), fill("coded"), "INSERT INTO coded VALUES (NULL, 1, 'a'), (NULL, 1, 'a')",
	},
	kinds: []writeKind{
		sqlKind("shift of a unique column", mayBeRefused, "UPDATE queue SET pos = pos - 1", "UPDATE queue SET pos = pos - 1 WHERE id <= <id>", "UPDATE queue SET pos = NULL WHERE <filter>"),
		sqlKind("script that swaps unique values", mayBeRefused,
			"UPDATE queue SET pos = 0 WHERE id = 1; UPDATE queue SET pos = 1 WHERE id = 2; UPDATE queue SET pos = 2 WHERE id = 1",
			"DELETE FROM queue WHERE id = 3; UPDATE queue SET pos = 3 WHERE id = 4",
			"DELETE FROM queue WHERE id = 3; INSERT INTO queue (id, pos) VALUES (<fresh>, 3)"),
		sqlKind("upsert by a unique column", mayBeRefused,
			"INSERT INTO queue (id, pos) VALUES (<fresh>, <id>), (24, 24) ON CONFLICT (pos) DO UPDATE SET v = 70",
			"INSERT INTO queue (id, pos) VALUES (<fresh>, <id>) ON CONFLICT (pos) DO UPDATE SET id = excluded.id",
			"INSERT INTO coded (id, v) VALUES (<id>, 70), (NULL, 71) ON CONFLICT (id) DO UPDATE SET v = excluded.v"),
		sqlKind("unique column and no key", mayBeRefused, "DELETE FROM coded WHERE <filter>", "UPDATE coded SET <set> WHERE <filter>"),
		importKind("import with no primary key", mayBeRefused, "coded", "<onconflict>", "<file>"),
		importKind("import with two keys", mayBeRefused, "queue", "<onconflict>", "id,pos\n1,70\n2,1\n<fresh>,2", "id,pos,v\n<fresh>,<id>,70"),
	},
}

var keylessScene = scene{
	name: "keyless",
	schema: []string{
		createTable("heap", "", ""), fill("heap"), "INSERT INTO heap VALUES (1, 1, 'a'), (1, 1, 'a'), (NULL, NULL, NULL)",
		createTable("parent", "PRIMARY KEY", ""), fill("parent"),
		createTable("remark", "REFERENCES parent (id) ON DELETE <action>", ""), fill("remark"), fill("remark"),
	},
	words: grammar{"action": {"CASCADE", "SET NULL"}},
	kinds: []writeKind{
		sqlKind("DELETE", mayBeRefused, "DELETE FROM heap WHERE <filter>", "DELETE FROM heap"),
		sqlKind("UPDATE", mayBeRefused, "UPDATE heap SET <set> WHERE <filter>", "UPDATE heap SET id = 1, v = 1, note = 'a' WHERE <filter>"),
		sqlKind("INSERT", mayBeRefused, "INSERT INTO heap VALUES (1, 1, 'a')", "INSERT INTO heap SELECT id, v, note FROM parent WHERE <filter>"),
		sqlKind("cascade", mayBeRefused, "DELETE FROM parent WHERE <filter>"),
		sqlKind("TRUNCATE or drop", mayBeRefused, "TRUNCATE heap", "DROP TABLE heap", "ALTER TABLE heap DROP COLUMN v"),
		importKind("import", mayBeRefused, "heap", "<onconflict>", "<file>", "id,v,note\n1,1,a"),
	},
}

// clockScene has a row for every two milliseconds to come, so now() passes some between the saving and the write.
var clockScene = scene{
	name: "clock",
	schema: []string{
		"CREATE TABLE due (id INT PRIMARY KEY, v INT, seen TIMESTAMPTZ)",
		"INSERT INTO due SELECT n::INT, 0, now() + n * INTERVAL '2␣milliseconds' FROM generate_series(1, 500) AS s (n)",
	},
	kinds: []writeKind{
		sqlKind("write up to now", mayBeRefused, "DELETE FROM due WHERE seen < now()", "UPDATE due SET v = 70 WHERE seen < current_timestamp"),
	},
}

// chainScene has more rows than one batch of an undo, and they refer to rows before and after them.
var chainScene = scene{
	name: "chain",
	schema: []string{
		"CREATE TABLE chain (id INT PRIMARY KEY, small FLOAT4 DEFAULT 1.1e-7, up INT)",
		"INSERT INTO chain (id, up) SELECT n::INT, (6001 - n)::INT FROM generate_series(1, 6000) AS s (n)",
		"CREATE INDEX ON chain (up)", "ALTER TABLE chain ADD FOREIGN KEY (up) REFERENCES chain (id)",
	},
	kinds: []writeKind{
		sqlKind("rows that refer to each other", mayBeRefused, "DELETE FROM chain", "DELETE FROM chain WHERE id > 0"),
		sqlKind("script that also replaces a row", mayBeRefused, "DELETE FROM chain; INSERT INTO chain (id) VALUES (<id>)"),
		sqlKind("TRUNCATE or drop", mayBeRefused, "TRUNCATE chain", "DROP TABLE chain"),
	},
	rounds:  1,
	isLarge: true,
}

// sideEffectScene has a table t with one trigger or rule, which may change the tables other and audit.
// One at a time, since a server may rightly refuse every write to a table that has them all.
func sideEffectScene(name string, definitions ...string) scene {
	return scene{
		name: name,
		schema: append([]string{
			createTable("parent", "PRIMARY KEY", ""), fill("parent"),
			createTable("t", "PRIMARY KEY", ", up INT REFERENCES parent (id) ON DELETE <action>"), fill("t"), "UPDATE t SET up = id",
			createTable("other", "PRIMARY KEY", ""), fill("other"), "CREATE TABLE audit (what TEXT)",
		}, definitions...),
		words: grammar{"action": {"CASCADE", "SET NULL"}},
		kinds: []writeKind{
			sqlKind("DELETE", mayBeRefused, "DELETE FROM t WHERE id = <low> OR <filter>"),
			sqlKind("UPDATE", mayBeRefused, "UPDATE t SET <set> WHERE id = <low> OR <filter>"),
			sqlKind("INSERT", mayBeRefused, "INSERT INTO t (id, v) VALUES (<fresh>, 1)"),
			sqlKind("upsert", mayBeRefused, "INSERT INTO t (id, v) VALUES (<low>, 70), (30, 71) ON CONFLICT (id) DO UPDATE SET v = excluded.v"),
			sqlKind("cascade", mayBeRefused, "DELETE FROM parent WHERE id = <low> OR <filter>"),
			sqlKind("TRUNCATE or drop", mayBeRefused, "TRUNCATE t", "DROP TABLE t", "ALTER TABLE t DROP COLUMN note"),
			importKind("import", mayBeRefused, "t", "<onconflict>", "<file>", "<freshfile>"),
		},
		rounds: 1,
	}
}
