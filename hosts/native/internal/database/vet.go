package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
)

// Vetted is a read in the form in which the database answers it rightly. Nothing else reaches the wire.
type Vetted struct {
	read sqltext.Read
	tsquery.Decision
	// givesOnlyText spares the round trip that asks for its column types.
	givesOnlyText bool
}

// Read is what will be sent.
func (v Vetted) Read() sqltext.Read { return v.read }

// Limit is sqltext.Read.Limit for a read that has been vetted.
func (v Vetted) Limit(rows int) (Vetted, sqltext.Limited) {
	limited := v.read.Limit(rows)
	v.read = limited.Read
	return v, limited
}

// Vet decides how a read is sent. On KWDB that takes the definitions of its tables, and perhaps its bounds on time.
func (t *Tenant) Vet(ctx context.Context, read sqltext.Read, params [][]byte) (Vetted, error) {
	if read.Dialect() != sqltext.KWDB {
		return Vetted{read: read}, nil
	}
	outline := read.Outline()
	v := t.vetting(ctx)
	decision, err := v.provedLately(outline, params)
	if errors.Is(err, errNeedsLookup) {
		decision, err = tsquery.Decide(outline, params, v.database())
	}
	if err != nil {
		return Vetted{}, t.preferSyntaxError(ctx, read, err)
	}
	if decision.Method != tsquery.AsWritten {
		read, err = read.Rewritten(decision.SQL)
	}
	return Vetted{read: read, Decision: decision}, err
}

// preferSyntaxError gives KWDB's word on a refused statement that is simply mistyped.
func (t *Tenant) preferSyntaxError(ctx context.Context, read sqltext.Read, cause error) error {
	if !is[tsquery.Refusal](cause) {
		return cause
	}
	// KWDB parses two statements and then refuses them, so the read is not even planned.
	err := t.read(ctx, request{sql: read.Text() + "; SELECT 1", dialect: sqltext.KWDB}, &result.Rows{})
	const syntaxError = "42601"
	if refusal, ok := Refusal(err); ok && refusal.Code == syntaxError {
		return err
	}
	return cause
}

// vetting is the facts for one decision, and the place where they are asked for.
type vetting struct {
	tenant *Tenant
	query  func(Vetted) (result.Rows, error)
	zone   func() (*time.Location, error)
	// releaseHeld lets go of a leased connection. It is set with sharesNames.
	releaseHeld func()
	// mayCompute says that a bound on time may be asked for ahead of its statement.
	mayCompute bool
	// sharesNames says that a name means the same here as on the tenant's other connections.
	sharesNames bool
}

// vetting asks on any of the tenant's connections.
func (t *Tenant) vetting(ctx context.Context) vetting {
	return vetting{
		tenant: t, mayCompute: true, sharesNames: true,
		query:       func(own Vetted) (result.Rows, error) { return t.collect(ctx, own, nil) },
		zone:        func() (*time.Location, error) { return t.Zone(ctx) },
		releaseHeld: func() { releaseHeld(ctx) },
	}
}

func (v vetting) database() tsquery.Database {
	db := tsquery.Database{Release: v.tenant.engine.Load().Release(), Table: v.table, Zone: v.zone}
	if v.mayCompute {
		db.Times = v.times
	}
	return db
}

var errNeedsLookup = errors.New("the read needs the present definitions of its tables")

// provedLately saves a burst of reads their lookups. A definition that is a moment old may only let a read go as
// it is written: a rewrite names columns, and would miss one that has been added since.
func (v vetting) provedLately(outline *sqltext.Outline, params [][]byte) (tsquery.Decision, error) {
	db := v.database()
	db.Times = nil
	lacksColumns := false
	db.Table = func(path []string) (*schema.Table, error) {
		if table := v.tenant.tables.seenLately(sqltext.QuotePath(path...)); table != nil {
			return table, nil
		}
		if isRelational, err := v.isRelational(path); !isRelational {
			return nil, cmp.Or(err, errNeedsLookup)
		}
		lacksColumns = true
		return &schema.Table{Entry: schema.Entry{Type: schema.BaseTable}}, nil
	}
	decision, err := tsquery.Decide(outline, params, db)
	readsTimeSeries := decision.NeedsFreshPlan
	if is[tsquery.Refusal](err) || decision.Method != tsquery.AsWritten || lacksColumns && readsTimeSeries {
		err = errNeedsLookup
	}
	return decision, err
}

// rows runs SQL that reads no reading, and so needs no vetting.
func (v vetting) rows(sql string) (result.Rows, error) {
	return v.run(Vetted{Decision: tsquery.Decision{SQL: sql}})
}

// run classifies the SQL of a decision, and sends it.
func (v vetting) run(own Vetted) (_ result.Rows, err error) {
	if own.read, err = sqltext.Checked(own.SQL, sqltext.KWDB); err != nil {
		return result.Rows{}, err
	}
	return v.query(own)
}

func (v vetting) times(sql string) ([]string, bool) {
	read, err := sqltext.Checked(sql, sqltext.KWDB)
	if err != nil {
		return nil, false
	}
	decision, err := tsquery.Decide(read.Outline(), nil, v.database())
	if err != nil {
		return nil, false
	}
	found, err := v.run(Vetted{Decision: decision})
	isOther := func(c result.Column) bool {
		return !c.Type().Family.IsTime()
	}
	if err != nil || len(found.Values) != 1 || slices.ContainsFunc(found.Columns, isOther) {
		return nil, false
	}
	return found.Values[0], true
}

// vetInScript decides how a statement of a script is sent. It asks on the script's own connection, just before the
// statement's turn, so that it sees the tables, names and time zone that the earlier ones have left.
func (t *Tenant) vetInScript(runner session, statement *sqltext.Statement, params [][]byte) (tsquery.Decision, error) {
	outline := statement.Outline()
	// A bound that cannot be computed would end a transaction, and a statement that is kept runs at another time.
	isKept := statement.Verb == "prepare" || outline.Object == "view"
	v := vetting{tenant: t, mayCompute: runner.isCommitted() && !isKept}
	v.query = func(own Vetted) (rows result.Rows, err error) {
		sent, err := asDecided(own.read.Statement(), own.Decision)
		if err == nil {
			_, err = runner.execute(sent, nil, &rows)
		}
		return rows, err
	}
	v.zone = func() (*time.Location, error) { return zoneFrom(v.rows(zoneSQL)) }
	return tsquery.Decide(outline, params, v.database())
}

// asDecided is a statement of a script as it is sent.
func asDecided(statement *sqltext.Statement, decision tsquery.Decision) (*sqltext.Statement, error) {
	if !decision.NeedsFreshPlan {
		return statement, nil
	}
	return statement.Rewritten(withFreshPlan(decision.SQL))
}

// withFreshPlan makes a text one that KWDB has not seen, so that it cannot take a plan from its cache. The comment
// goes after the first token, as KWDB does not count those around a statement.
func withFreshPlan(sql string) string {
	tokens, _ := sqltext.Tokenize(sql, sqltext.KWDB) // it has been classified
	_, end := tokens.Span(0)
	return sql[:end] + " /* fresh plan " + rand.Text() + " */" + sql[end:]
}

// vettingFailure is failure for an error of vetInScript, of which a refusal says nothing about the connection.
func (c *conn) vettingFailure(ctx context.Context, err error) error {
	if is[tsquery.Refusal](err) {
		return err
	}
	return c.failure(ctx, err)
}

// SlowPathError is the failure of a read that went behind the fence.
type SlowPathError struct {
	error
	// Advice says how to get the read back on the fast path.
	Advice string
}

func (e SlowPathError) Unwrap() error { return e.error }
