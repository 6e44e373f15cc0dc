package kwdbtest

import (
	"flag"
	"regexp"
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

var (
	// readingTag matches the node's reports of statements that change nothing but their own session.
	readingTag = regexp.MustCompile(`^(SELECT|SHOW|EXPLAIN|BEGIN|ROLLBACK|PREPARE|DISCARD|SET$)`)
	sentSQL    = regexp.MustCompile(`(?s)^(?:Query|Parse(?: types=\[[^\]]*\])?) (.*)`)
)

// isWrite goes by what the node reported as done, and by the SQL for a write that it refused or that a SELECT holds.
func (e *exchange) isWrite() bool {
	if slices.ContainsFunc(e.Reply, func(r reply) bool { return r.Done != nil && !readingTag.MatchString(*r.Done) }) {
		return true
	}
	isRun := slices.ContainsFunc(e.Send, func(line string) bool { return line == "Execute" || strings.HasPrefix(line, "Query ") })
	return isRun && slices.ContainsFunc(e.Send, func(line string) bool {
		sql := sentSQL.FindStringSubmatch(line)
		return sql != nil && sqltext.Classify(sql[1], sqltext.KWDB).Kind == sqltext.KindWrite
	})
}

// reportUnsentWrites fails a test that left out a write. A replay answers later reads as if it had
// been sent, so nothing else would show that.
func (r *replayer) reportUnsentWrites(recorded []*exchange) {
	skipsSubtests := strings.Contains(flag.Lookup("test.run").Value.String(), "/")
	if r.t.Failed() || r.t.Skipped() || skipsSubtests {
		return
	}
	for _, e := range recorded {
		if !r.sent[e] && e.isWrite() {
			r.t.Errorf("a recorded write was never sent:\n\t%.2000s\nif that is meant, %s", strings.Join(e.Send, "\n\t"), recordAgain)
		}
	}
}
