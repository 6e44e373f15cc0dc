package preview

import (
	"maps"
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// Code is what a statement, or the body of a function or trigger, may set off.
type Code struct {
	// MayLose says that it may itself remove or replace data.
	MayLose bool
	// Inserts are the tables that it adds to, and Calls the functions that it calls. Either may run further code.
	Inserts [][]string
	Calls   []string
}

var losingWords = []string{"update", "upsert", "delete", "truncate", "drop", "alter", "merge", "execute", "call", "copy"}

// ReadCode reads SQL or PL/pgSQL. Anything else, and an empty body, may lose data.
func ReadCode(body string) Code {
	t, problem := sqltext.Tokenize(body, sqltext.PostgreSQL)
	if problem != nil || t.Len() == 0 {
		return Code{MayLose: true}
	}
	code := Code{Calls: callsIn(t.Range(0, t.Len()))}
	for i := range t.Len() {
		switch word := t.Word(i); {
		case t.Words(i, "insert", "into"):
			table, _ := t.Path(i + 2)
			code.Inserts, code.MayLose = append(code.Inserts, table), code.MayLose || table == nil
		case slices.Contains(losingWords, word) && t.Word(i-1) != "for":
			code.MayLose = true
		}
	}
	return code
}

// Code is what the statement sets off besides the changes that it names.
func (c *Change) Code() (code Code) {
	o := c.outline
	if o.Action == sqltext.Queries || c.IsRowChange() || len(o.Nested) > 0 || o.Definition.Has("as") {
		code.Calls = callsIn(o.Range)
	}
	for _, nested := range c.Nested() {
		if nested.IsInsert() {
			code.Inserts = append(code.Inserts, nested.Targets...)
		}
	}
	return code
}

func callsIn(r sqltext.Range) []string {
	called := map[string]bool{}
	r.Calls(func(function string) bool { called[function] = true; return false })
	delete(called, "")
	return slices.Sorted(maps.Keys(called))
}
