package ws

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
)

// targetsOf names what a write changes. On KWDB that need not be in the connection's database, which is all that its preview names.
func targetsOf(sql string, dialect sqltext.Dialect) (names []string) {
	const maxNames = 20
	verdict := sqltext.Classify(sql, dialect)
	script, _ := verdict.Script()
	for _, step := range preview.Steps(script, "") {
		for _, change := range append(step.Nested(), step.Change) {
			for _, path := range change.Targets {
				if change.IsRowChange() { // an earlier USE may say where its table is
					path = step.Target(path).Path
				}
				if name := strings.Join(path, "."); !slices.Contains(names, name) {
					names = append(names, name)
				}
				if len(names) > maxNames {
					return append(names[:maxNames], "and more")
				}
			}
		}
	}
	return names
}
