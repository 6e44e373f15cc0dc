package write

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// unsavableRows is a reason why rows cannot be saved that is no matter if there are none. An undo.Unsavable always is.
type unsavableRows struct{ error }

func ifAnyRows(reason string) error { return unsavableRows{errors.New(reason)} }

var errUndoOff = ifAnyRows("undo is turned off (--undo-dir)")

// judge is the one answer to whether rows of a table can be saved and put back. It asks the database for each fact once.
type judge struct {
	tenant *database.Tenant
	tables *catalog.Lookup
	stored map[string]definition
	// rule is nil until it is needed.
	rule *overlap.Rule
}

func newJudge(tenant *database.Tenant, tables *catalog.Lookup) *judge {
	return &judge{tenant: tenant, tables: tables, stored: map[string]definition{}}
}

// table gives a table as it is stored, if a SELECT shows all of its rows.
func (j *judge) table(ctx context.Context, path []string) (*schema.Table, error) {
	name := sqltext.QuotePath(path...)
	found, known := j.stored[name]
	if known {
		return found.table, found.err
	}
	if _, found.err = j.tenant.Query(ctx, "SELECT * FROM "+name+" LIMIT 0"); found.err == nil { // the user may not read it
		var hidden string
		if found.table, hidden, found.err = j.tables.Stored(ctx, path); hidden != "" {
			found.err = undo.Unsavable(hidden)
		}
	}
	j.stored[name] = found
	return found.table, found.err
}

// undoVerbs has the statements that undo each kind of change to a table.
var undoVerbs = map[string][]string{"delete": {"insert"}, "truncate": {"insert"}, "update": {"update"}, "insert": {"delete"}}

// verdict is what a change to a table means for its undo, if that can work at all.
type verdict struct {
	schema.Ties
	// inexact says which trigger keeps the undo from being exact, or is "". editsRows says that one may give rows other keys.
	inexact   string
	editsRows bool
}

// weigh fails if a change by these verbs could not be undone.
func (j *judge) weigh(ctx context.Context, table *schema.Table, verbs ...string) (v verdict, err error) {
	var back []string
	for _, verb := range verbs {
		back = append(back, undoVerbs[verb]...)
	}
	if table.Type != schema.TimeSeries {
		if v, err = j.weighTies(ctx, table, verbs, back); err != nil {
			return v, err
		}
	}
	allowed, err := j.tables.Privileges(ctx, table.Entry)
	for _, verb := range back {
		if err == nil && !slices.Contains(allowed, verb) {
			return v, ifAnyRows("this user may not " + verb + " rows of " + table.SQLName() + ", as an undo would have to")
		}
	}
	return v, err
}

func (j *judge) weighTies(ctx context.Context, table *schema.Table, verbs, back []string) (v verdict, _ error) {
	triggers, err := j.tables.Triggers(ctx, table.Path())
	if err != nil {
		return v, err
	}
	for _, t := range triggers {
		switch firesNow, firesInUndo := slices.Contains(verbs, t.Verb), slices.Contains(back, t.Verb); {
		case t.IsRule && (firesNow || firesInUndo && t.Verb != "insert"): // COPY heeds no rule
			return v, undo.Unsavable(t.String() + " changes what a statement on " + table.SQLName() + " does")
		case firesNow:
			v.inexact, v.editsRows = t.String()+" of "+table.SQLName()+" may change what no undo puts back", v.editsRows || t.EditsRows && t.Verb == "insert"
		case firesInUndo && !t.IsRule:
			v.inexact = cmp.Or(v.inexact, "an undo would set off "+t.String()+" of "+table.SQLName())
		}
	}
	if v.Ties, err = j.tables.Ties(ctx, table.Entry); err == nil && v.Unvalidated != nil && !slices.Equal(back, []string{"delete"}) {
		err = ifAnyRows("the constraint " + v.Unvalidated[0] + " of " + table.SQLName() + " is not validated, and may refuse the old rows")
	}
	return v, err
}

// keyEditor names a trigger that may give an inserted row another key, and so make it replace any row. It is "" if there is none.
func (j *judge) keyEditor(ctx context.Context, table *schema.Table) (string, error) {
	triggers, err := j.tables.Triggers(ctx, table.Path())
	if at := slices.IndexFunc(triggers, func(t schema.Trigger) bool { return t.Verb == "insert" && t.EditsRows }); at >= 0 {
		return triggers[at].String(), nil
	}
	return "", err
}

// maxCodeDepth bounds how far one function or trigger is followed into the next.
const maxCodeDepth = 5

// mayLose names a function or a trigger that the code sets off, and that may remove or replace data. It is "" if none does.
func (j *judge) mayLose(ctx context.Context, code preview.Code, depth int) (culprit string, _ error) {
	type stored struct{ name, body string }
	var next []stored
	functions, err := j.tables.Functions(ctx, code.Calls)
	for _, f := range functions {
		next = append(next, stored{"the function " + sqltext.QuoteName(f.Name), f.Body})
	}
	for i := 0; i < len(code.Inserts) && err == nil; i++ {
		var triggers []schema.Trigger
		if triggers, err = j.tables.Triggers(ctx, sqltext.QuotePath(code.Inserts[i]...)); database.IsMissing(err) { // the write will say so
			err = nil
		}
		for _, t := range triggers {
			if t.Verb == "insert" {
				next = append(next, stored{t.String(), t.Body})
			}
		}
	}
	for i := 0; i < len(next) && err == nil; i++ {
		inner := preview.ReadCode(next[i].body)
		if inner.MayLose || depth == maxCodeDepth {
			return next[i].name, nil
		}
		if culprit, err = j.mayLose(ctx, inner, depth+1); culprit != "" {
			return next[i].name, nil
		}
	}
	return "", err
}

// weighCode records in an effect that the code which it sets off may lose data.
func (j *judge) weighCode(ctx context.Context, code preview.Code, e *preview.Effect) error {
	culprit, err := j.mayLose(ctx, code, 0)
	if culprit != "" {
		e.Inexact(culprit + " may change other rows")
	}
	return err
}

// cannotSave records why an effect's rows are not saved. Unless the reason is a known one, the write must not run.
func (p *SavingPlan) cannotSave(e *preview.Effect, statement string, err error) {
	if !isKnownReason(err) {
		p.failure = cmp.Or(p.failure, err)
	}
	e.NotSaved(sqltext.MaskSecretsOf(statement, err.Error()))
}

// isKnownReason is false for a broken connection, and for an error in the statement, which the write would get too.
func isKnownReason(err error) bool {
	_, isRefused := database.Refusal(err)
	return errors.As(err, new(undo.Unsavable)) || errors.As(err, new(unsavableRows)) || database.IsForbidden(err) ||
		isRefused && !isRejection(err) && !database.IsMissing(err)
}
