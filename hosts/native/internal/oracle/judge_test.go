//go:build kwdb

package oracle

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

type outcome uint8

const (
	right outcome = iota
	wrong
	// refused is the server's own no, and failed is an error from KWDB.
	refused
	failed
)

func (o outcome) String() string { return [...]string{"right", "wrong", "refused", "failed"}[o] }

// verdict is what became of a statement.
type verdict struct {
	outcome outcome
	// reason is what is wrong with the answer, or the error.
	reason    string
	statement statement
	got       answer
	want      truth
	rowCap    int
	took      time.Duration
}

// judge is one worker's connections.
type judge struct {
	postgres *pgconn.PgConn
	kwdb     *bareKWDB
	// servers is nil if queries go straight to KWDB.
	servers map[serverKind]*mcptest.Client
}

// kwdbOnlyPattern finds what a relational table does not have.
var kwdbOnlyPattern = regexp.MustCompile(`\b((first|last)(_row)?(_?ts)?|twa|elapsed|diff|FILL|time_bucket_gapfill|\w+_WINDOW)\(`)

// hazardPattern finds the queries that are known to take a node down.
var hazardPattern = regexp.MustCompile(strings.Join([]string{
	`\b(ts|k_timestamp|recorded_at) (= [^rta]|IN \(|IS NULL)`, // with one instant, the planner may spin until the node is restarted
	`lastts\((\w+\.)?(dev|site|code|port|model)\b`,            // lastts() of a tag may crash it
	`time_bucket\(.*>= \(SELECT|>= \(SELECT.*time_bucket\(`,   // and so may buckets with a subquery for a bound
	`diff\(.* GROUP BY`, // groups over diff() may crash 2.2
}, "|"))

// try judges a seed, and shrinks its query if the report would show it. An error ends the run.
func (j *judge) try(ctx context.Context, w *world, seed int, totals *report) error {
	t, want, err := decidedTrial(ctx, j.postgres, w, seed)
	if err != nil {
		return err
	}
	s := t.query.statement()
	if *through == throughRelational && (kwdbOnlyPattern.MatchString(s.sql) || strings.HasPrefix(t.family, "own")) {
		return nil
	}
	if *through != throughServer && hazardPattern.MatchString(s.sql) {
		return nil
	}
	if *showsAll {
		fmt.Printf("seed %d, %s: %s %s\n", seed, t.zone, s.sql, s.params)
	}
	v, err := j.decide(ctx, t, s, want)
	if err != nil || !totals.count(t, v) {
		return err
	}
	shrink(t.query.whole(), func() bool {
		s := t.query.statement()
		want, unusable := askTruth(ctx, j.postgres, t.zone, s)
		if err != nil || unusable != nil {
			return false
		}
		var smaller verdict
		if smaller, err = j.decide(ctx, t, s, want); err != nil || smaller.class() != v.class() {
			return false
		}
		v = smaller
		return true
	})
	totals.show(t, v)
	return err
}

func (j *judge) decide(ctx context.Context, t trial, s statement, want truth) (verdict, error) {
	v := verdict{statement: s, want: want, rowCap: mostRows}
	var err error
	started := time.Now()
	if j.servers == nil {
		v.got, err = j.kwdb.ask(ctx, t.zone, s)
	} else {
		v.got, err = askServer(ctx, j.servers[serverKind{t.zone, t.hasAutoLimit}], s)
		if t.hasAutoLimit {
			v.rowCap = autoLimit
		}
	}
	v.took = time.Since(started)
	if err != nil {
		v.outcome, v.reason = failed, err.Error()
		if _, isRefusal := errors.AsType[refusal](err); isRefusal {
			v.outcome = refused
		}
		// Nothing here takes that long. KWDB may still be at it, and more such queries would take every core.
		if v.took >= queryTimeout {
			return v, fmt.Errorf("KWDB hangs, and may need a restart, on this in %s: %s %s", t.zone, s.sql, s.params)
		}
		if _, gone := j.kwdb.describe(ctx, t.zone, "SELECT 1"); gone != nil {
			return v, fmt.Errorf("KWDB no longer answers (%w) after, in %s: %s %s", gone, t.zone, s.sql, s.params)
		}
		return v, nil
	}
	if v.reason = fault(s, v.got, want, v.rowCap); v.reason != "" {
		// now() moves on, and may have passed a reading since PostgreSQL was asked.
		if later, err := askTruth(ctx, j.postgres, t.zone, s); err == nil && fault(s, v.got, later, v.rowCap) == "" {
			v.reason = ""
		}
	}
	// KWDB plans what it describes, and may spin on a query that the server has kept from it. Under LIMIT 0 it plans little.
	if v.reason == "" && !v.wentAsWritten() && !s.hasStar && !hazardPattern.MatchString(s.sql) {
		original, rejected := j.kwdb.describe(ctx, t.zone, "WITH named AS ("+s.sql+") SELECT * FROM named LIMIT 0")
		if pgconn.Timeout(rejected) {
			return v, fmt.Errorf("KWDB hangs, and may need a restart, as it describes: %s", s.sql)
		}
		if rejected == nil {
			v.reason = namesFault(v.got.columns, mapped(original.Fields, func(field pgconn.FieldDescription) string { return field.Name }))
		}
	}
	if v.reason != "" {
		v.outcome = wrong
	}
	return v, nil
}

var addedLimitPattern = regexp.MustCompile(`\sLIMIT \d+`)

// wentAsWritten says that KWDB got the query unchanged, but for a LIMIT.
func (v verdict) wentAsWritten() bool {
	return addedLimitPattern.ReplaceAllString(v.got.sent, "") == addedLimitPattern.ReplaceAllString(v.statement.sql, "")
}

var detailPattern = regexp.MustCompile(`"[^"]*"|'[^']*'|\b(t|r|a|oracle_)\d\w*|\b\d+\b`)

// class is the same for two verdicts of one kind: for all wrong answers, and for errors with the same words.
func (v verdict) class() string {
	if v.outcome == right || v.outcome == wrong {
		return v.outcome.String()
	}
	message, _, _ := strings.Cut(v.reason, "\n")
	message, _, _ = strings.Cut(message, " (SQLSTATE")
	return fmt.Sprintf("%s: %.160s", v.outcome, detailPattern.ReplaceAllString(message, "_"))
}
