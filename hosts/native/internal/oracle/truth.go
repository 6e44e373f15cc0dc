package oracle

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

//go:embed truth.sql
var truthFunctions string

const (
	// mostRows is the row cap of a server that adds no LIMIT. No right answer is longer.
	mostRows = 2000
	// undecidedCode is raised by truth.sql.
	undecidedCode = "TIE00"
	mostAttempts  = 100
)

var errUndecided = errors.New("the query has no single right answer, or too long a one")

// truth is PostgreSQL's answer to a statement's truthSQL.
type truth struct {
	columns []pgconn.FieldDescription
	rows    [][]cell
}

func askTruth(ctx context.Context, postgres *pgconn.PgConn, zone *time.Location, s statement) (truth, error) {
	results, err := postgres.Exec(ctx, fmt.Sprintf("SET timezone = '%s'; %s", zone, s.truthSQL)).ReadAll()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undecidedCode {
		return truth{}, errUndecided
	}
	if err != nil {
		return truth{}, fmt.Errorf("PostgreSQL: %w in %s", err, s.truthSQL)
	}
	result := results[1]
	if len(result.Rows) > mostRows {
		return truth{}, errUndecided
	}
	return truth{
		columns: result.FieldDescriptions,
		rows:    mapped(result.Rows, func(values [][]byte) []cell { return mapped(values, wireCell) }),
	}, nil
}

// decidedTrial is a seed's first trial that has one right answer. Since an empty answer shows little, most
// of those are passed over too.
func decidedTrial(ctx context.Context, postgres *pgconn.PgConn, w *world, seed int) (trial, truth, error) {
	for attempt := range mostAttempts {
		t := newTrial(w, seed, attempt)
		want, err := askTruth(ctx, postgres, t.zone, t.query.statement())
		const ambiguousName = "42702" // two outputs were drawn with one name
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == ambiguousName {
			continue
		}
		if !errors.Is(err, errUndecided) && (err != nil || len(want.rows) > 0 || attempt > 0 || seed%3 == 0) {
			return t, want, err
		}
	}
	return trial{}, truth{}, fmt.Errorf("seed %d: %w", seed, errUndecided)
}
