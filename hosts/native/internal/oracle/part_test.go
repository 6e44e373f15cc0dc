package oracle

import (
	"fmt"
	"regexp"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestShrinkingKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	q := newSelect("SELECT")
	for _, name := range []string{"dev", "site", "max(v)"} {
		q.outputs = append(q.outputs, &output{expression: expression{part: raw(name)}, item: optional(raw(name))})
	}
	either := connected("OR", sql("n = {0}", placeholder("1")), sql("site = {0}", placeholder("'it''s'")))
	q.tail = joined("", raw(" FROM t"), clause("WHERE", connected("AND", raw("ok"), either)), clause("GROUP BY", optional(q.position(q.outputs[1]))))
	q.limit = &count{optional(raw(" LIMIT 5")), 5}
	show := func() string {
		s := q.statement()
		return fmt.Sprintf("%s %s", s.sql, s.params)
	}
	mcptest.Equal(t, show(), `SELECT dev, site, max(v) FROM t WHERE (ok AND (n = $1 OR site = $2)) GROUP BY 2 LIMIT 5 [1 "it's"]`)

	shrink(q.whole(), func() bool {
		return regexp.MustCompile(`site.* FROM .*site = \$.* GROUP BY`).MatchString(show())
	})
	mcptest.Equal(t, show(), `SELECT site FROM t WHERE site = $1 GROUP BY 1 ["it's"]`)
	mcptest.Equal(t, q.statement().truthSQL, `SELECT site FROM t WHERE site = 'it''s' GROUP BY site`)
}
