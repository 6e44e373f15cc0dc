//go:build kwdb

package mcpserver_test

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/prompts"
)

// The only setting that an example may change on someone's node.
const harmlessSetting = "sql.log.slow_query.latency_threshold"

var (
	exampleName = regexp.MustCompile(`\bplant`)
	madeObject  = regexp.MustCompile(`^CREATE (?:TS )?(DATABASE|USER|ROLE|STREAM) (\w+)`)
)

// An export's directory must be new, so this cannot be replayed. SQL cannot remove those few
// small files: they stay in the node's extern folder, under mcp_guides_….
func TestKWDBLiveGuideExamples(t *testing.T) {
	uri := kwdbtest.LiveURL(t)
	c, version := mcptest.Start(t, uri), mcptest.Release(t, uri)
	prefix := "mcp_guides_" + strings.ToLower(rand.Text()[:8])

	// The write sheet goes first, because it makes the tables.
	inSheets := sqlIn(sheet(t, "write") + sheet(t, "read"))
	examples := slices.Clone(inSheets)
	for _, guide := range prompts.All() {
		examples = append(examples, slices.DeleteFunc(sqlIn(guide.Text), func(sql string) bool { return slices.Contains(inSheets, sql) })...)
	}

	var undo []string
	t.Cleanup(func() {
		// Streams hold on to their tables, and a role cannot go while a database grants to it.
		for _, kind := range []string{"STREAM", "DATABASE", "USER", "ROLE"} {
			for _, sql := range undo {
				if strings.HasPrefix(sql, "DROP "+kind) {
					mcptest.Exec(t, uri, sql)
				}
			}
		}
	})
	for _, sql := range examples {
		if lacking := version.Lacks(sql); lacking != "" {
			t.Logf("left out: %s", lacking)
			continue
		}
		sql = exampleName.ReplaceAllString(sql, prefix)
		tool := "write-query"
		switch {
		case sqltext.NewReport(sql, sqltext.KWDB, 0).Kind == "read":
			tool = "read-query"
		case strings.HasPrefix(sql, "SET CLUSTER SETTING "+harmlessSetting+" "):
			restoreSetting(t, uri)
		case !strings.Contains(sql, prefix):
			t.Fatalf("this write would reach beyond the test's own objects: %s", sql)
		}
		if made := madeObject.FindStringSubmatch(sql); made != nil {
			drop := "DROP " + made[1] + " IF EXISTS " + made[2]
			if made[1] == "DATABASE" {
				drop += " CASCADE"
			}
			undo = append(undo, drop)
		}
		if answer := c.Call(tool, mcptest.SQL(sql)); answer.IsError {
			t.Errorf("%s\n%.600s", sql, answer.Text)
		}
	}
	// The readings have been through a correction, a delete, a restore and a migration.
	for _, table := range []string{"pumps", "arrivals"} {
		mcptest.Equal(t, c.Rows("SELECT count(*), min(pressure), max(pressure) FROM "+prefix+"_ts."+table), "[[5,3.9,7.4]]")
	}
	t.Logf("ran %d examples", len(examples))
}

func restoreSetting(t *testing.T, uri string) {
	value := "DEFAULT"
	if stored := mcptest.Exec(t, uri, "SELECT value FROM system.settings WHERE name = '"+harmlessSetting+"'"); stored != "" {
		value = sqltext.QuoteString(stored)
	}
	t.Cleanup(func() { mcptest.Exec(t, uri, "SET CLUSTER SETTING "+harmlessSetting+" = "+value) })
}
