package mcpserver_test

import (
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/testdata"
)

const hintRows = `INSERT INTO r VALUES ('2026-01-15 00:00:00', 1.5, 1, 1, 'a'), ('2026-01-15 02:00:00', 2.5, 2, 1, 'a'),
	('2026-01-15 00:00:00', 9, 3, 2, 'b')`

func hintRelations(prefix string) []string {
	return []string{
		"CREATE TABLE " + prefix + "m (id INT8 PRIMARY KEY, name TEXT, t TIMESTAMPTZ, f FLOAT8)",
		"CREATE TABLE " + prefix + "c (m INT8 NOT NULL REFERENCES " + prefix + "m (id))",
		"INSERT INTO " + prefix + "m VALUES (1, 'a', '2026-01-01', 1), (2, 'b', '2026-01-02', 2)",
		"INSERT INTO " + prefix + "c VALUES (1)",
	}
}

func kwdbForHints(t *testing.T) string {
	return mcptest.KWDB(t, "mcp_hints", append(hintRelations("mcp_hints_rel."),
		"CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, v FLOAT8, n INT4) TAGS (id INT8 NOT NULL, d VARCHAR(32)) PRIMARY TAGS (id)", hintRows)...)
}

func postgresForHints(t *testing.T) string {
	return mcptest.Postgres(t, strings.Join(append(hintRelations(""),
		"CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, v FLOAT8, n INT4, id INT8 NOT NULL, d VARCHAR(32))", hintRows), ";"))
}

func TestKWDBHintsLeadToSQLThatRuns(t *testing.T) {
	followHints(t, kwdbForHints(t), "kwdb", sqltext.KWDB)
}

func TestPostgresHintsLeadToSQLThatRuns(t *testing.T) {
	followHints(t, postgresForHints(t), "postgres", sqltext.PostgreSQL)
}

// followHints makes each mistake, in order, and then does what its hint advises.
func followHints(t *testing.T, uri, engine string, dialect sqltext.Dialect) {
	c, version := mcptest.Start(t, uri), release.Version{}
	if dialect == sqltext.KWDB {
		version = mcptest.Release(t, uri)
	}
	run := func(sql string) mcptest.Answer {
		if sqltext.Classify(sql, dialect).Kind == sqltext.KindWrite {
			return c.Write(sql)
		}
		return c.Read(sql)
	}
	type hintCase struct {
		Dialect, SQL, Code, Hint string
		Fixed                    []string
		// Indirect marks an error that this SQL alone does not draw from the engine through the server.
		Indirect bool
		// Strict marks a mistake, or a fix, that needs release.StrictGrammar.
		Strict bool
	}
	for _, mistake := range testdata.Cases[hintCase](t, "advice/hints.jsonl") {
		lacksSyntax := slices.ContainsFunc(append(mistake.Fixed, mistake.SQL), func(sql string) bool { return version.Lacks(sql) != "" })
		if mistake.Dialect != engine || lacksSyntax || mistake.Strict && !version.Has(release.StrictGrammar) {
			continue
		}
		// With no hint of its own an error may get names from the catalog, which have their own tests.
		if !mistake.Indirect && mistake.Hint != "" {
			answer := run(mistake.SQL)
			_, hint, _ := strings.Cut(answer.Text, "\nHint: ")
			hasCode := strings.Contains(answer.Text, mistake.Code) || mistake.Code == "XXUUU" // which is no code, and which versions replace
			if !answer.IsError || !hasCode || !strings.Contains(hint, mistake.Hint) {
				t.Errorf("%s\nwant %s and a hint with %q, got %s", mistake.SQL, mistake.Code, mistake.Hint, answer.Text)
			}
		}
		for _, sql := range mistake.Fixed {
			if answer := run(sql); answer.IsError {
				t.Errorf("%s\n%s", sql, answer.Text)
			}
		}
	}
}
