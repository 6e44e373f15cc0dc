package release

import (
	"fmt"
	"strings"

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
	{[]string{"create", "sparse"}, false, "A sparse table", SparseTables},
	{[]string{"create", "pipe"}, false, "A pipe", Pipes},
	{[]string{"alter", "pipe"}, false, "A pipe", Pipes},
	{[]string{"drop", "pipe"}, false, "A pipe", Pipes},
	{[]string{"create", "publication"}, false, "A publication", Pipes},
	{[]string{"alter", "publication"}, false, "A publication", Pipes},
	{[]string{"drop", "publication"}, false, "A publication", Pipes},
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
				first := strings.TrimSuffix(Version(syntax.feature).number(), ".0")
				return fmt.Sprintf("%s needs KWDB %s or later, and this is %s.", syntax.name, first, v.number())
			}
		}
	}
	return ""
}

func (v Version) number() string { return fmt.Sprintf("%d.%d.%d", v.major, v.minor, v.patch) }
