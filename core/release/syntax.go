package release

import (
	"fmt"

	"kwdb-mcp-server/core/sqltext"
)

// newSyntax is the SQL that needs a feature.
var newSyntax = []struct {
	words   []string
	isCall  bool
	name    string
	feature Feature
}{
	{[]string{"fill"}, true, "FILL", Fill},
	{[]string{"quantile"}, true, "quantile()", Statistics},
	{[]string{"var_pop"}, true, "var_pop()", Statistics},
	{[]string{"to_timestamp"}, true, "to_timestamp()", Statistics},
	{[]string{"show", "distribution"}, false, "SHOW DISTRIBUTION", Distribution},
	{[]string{"compress"}, false, "COMPRESS", Compression},
	{[]string{"call"}, false, "A procedure", Routines},
	{[]string{"create", "procedure"}, false, "A procedure", Routines},
	{[]string{"drop", "procedure"}, false, "A procedure", Routines},
	{[]string{"create", "trigger"}, false, "A trigger", Routines},
	{[]string{"create", "stream"}, false, "A stream", Routines},
	{[]string{"drop", "stream"}, false, "A stream", Routines},
}

// Lacks says what the SQL uses that this version does not have, or is "".
func (v Version) Lacks(sql string) string {
	t, problem := sqltext.Tokenize(sql, sqltext.KWDB)
	if problem != nil {
		return ""
	}
	for _, syntax := range newSyntax {
		for i := 0; i < t.Len() && !v.Has(syntax.feature); i++ {
			if t.Words(i, syntax.words...) && (!syntax.isCall || t.Symbol(i+1) == '(') {
				first := syntax.feature
				return fmt.Sprintf("%s needs KWDB %d.%d or later, and this is %d.%d.%d.", syntax.name, first.major, first.minor, v.major, v.minor, v.patch)
			}
		}
	}
	return ""
}
