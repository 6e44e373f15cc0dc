package catalog

import (
	"context"
	"encoding/json"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Triggers lists the triggers and rules that a change to a relational table sets off, those of its partitions included.
// table is its name as SQL.
func (l *Lookup) Triggers(ctx context.Context, table string) ([]schema.Trigger, error) {
	return once(l.triggers, table, func() ([]schema.Trigger, error) {
		engine, err := l.Tenant.Engine(ctx)
		if err != nil {
			return nil, err
		}
		b := l.batch(ctx)
		var triggers []schema.Trigger
		for _, r := range l.engine.triggers(b, table, engine.Release()) {
			triggers = append(triggers, schema.Trigger{Name: r[0], Verb: r[1], IsRule: r[2] == "true", EditsRows: r[3] == "true", Body: r[4]})
		}
		return triggers, b.err
	})
}

// Ties reads what binds the rows of a relational table.
func (l *Lookup) Ties(ctx context.Context, table schema.Entry) (schema.Ties, error) {
	return once(l.ties, table.Path(), func() (schema.Ties, error) {
		b := l.batch(ctx)
		ties := l.engine.ties(b, table)
		return ties, b.err
	})
}

// once keeps the answers that read has given without an error.
func once[V any](known map[string]V, question string, read func() (V, error)) (V, error) {
	if answer, found := known[question]; found {
		return answer, nil
	}
	answer, err := read()
	if err == nil {
		known[question] = answer
	}
	return answer, err
}

// Privileges lists those of "insert", "update" and "delete" that the user has on a table.
func (l *Lookup) Privileges(ctx context.Context, table schema.Entry) ([]string, error) {
	return once(l.privileges, table.Path(), func() (verbs []string, _ error) {
		b := l.batch(ctx)
		for _, r := range l.engine.privileges(b, table) {
			verbs = append(verbs, r[0])
		}
		return verbs, b.err
	})
}

// Function is one that a user has written, and that may change data. Its Body is "" unless it is SQL or PL/pgSQL.
type Function struct{ Name, Body string }

// Functions finds those with one of the names. A function of KWDB cannot run SQL, so it has none.
func (l *Lookup) Functions(ctx context.Context, names []string) ([]Function, error) {
	if l.dialect == sqltext.KWDB || len(names) == 0 {
		return nil, nil
	}
	list, _ := json.Marshal(names) // strings cannot fail
	return once(l.functions, string(list), func() (found []Function, _ error) {
		b := l.batch(ctx)
		for _, r := range b.query(`SELECT proname, CASE WHEN lanname IN ('sql', 'plpgsql') THEN prosrc END
FROM pg_catalog.pg_proc JOIN pg_catalog.pg_language l ON l.oid = prolang
WHERE proname = ANY (ARRAY(SELECT json_array_elements_text($1::json))::name[]) AND provolatile = 'v' AND lanname NOT IN ('c', 'internal')
  AND pronamespace <> 'pg_catalog'::regnamespace ORDER BY 1`, string(list)) {
			found = append(found, Function{r[0], r[1]})
		}
		return found, b.err
	})
}

// SideEffects names what makes a change to a relational table reach rows that a preview does not count. It gives
// what the catalog tells, which after a failure is nothing.
func (l *Lookup) SideEffects(ctx context.Context, table schema.Entry, verb string) (names []string) {
	if verb == "delete" || verb == "update" {
		ties, _ := l.Ties(ctx, table)
		for _, key := range ties.References {
			if key.On(verb, key.Referenced) != schema.Blocks {
				names = append(names, "the foreign key of "+sqltext.QuoteName(key.From.Name))
			}
		}
	} else {
		verb = "insert"
	}
	triggers, _ := l.Triggers(ctx, table.Path())
	for _, trigger := range triggers {
		if trigger.Verb == verb {
			names = append(names, trigger.String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
