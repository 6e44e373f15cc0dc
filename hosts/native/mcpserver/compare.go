package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// comparison is two reads, each run once to its end.
type comparison struct {
	SQL     timedRead `json:"sql"`
	Compare timedRead `json:"compare"`
	// Speedup is the time of sql over that of compare.
	Speedup float64 `json:"speedup,omitempty"`
	// SameRows is null if either did not finish.
	SameRows  *bool  `json:"same_rows"`
	SameOrder *bool  `json:"same_order,omitempty"`
	Notice    string `json:"notice,omitempty"`
}

type timedRead struct {
	Milliseconds float64 `json:"ms"`
	RowCount     int64   `json:"row_count"`
	Finished     bool    `json:"finished"`
	rows         advice.RowDigest
}

// Each read gets a share of the time that is left when it starts.
const candidateShare, queryShare = 0.5, 0.9

// compareReads runs the candidate first, so that a cache warmed by the other read cannot flatter it.
func compareReads(ctx context.Context, c *call, tenant *database.Tenant, query, candidate sqltext.Read, params parameters) (*comparison, error) {
	var both comparison
	original := c.sql
	c.sql = candidate.Text() // an error's hint is about the statement that failed
	if err := both.Compare.run(ctx, tenant, candidate, params, candidateShare); err != nil {
		return nil, inCompare(err)
	}
	c.sql = original
	if err := both.SQL.run(ctx, tenant, query, params, queryShare); err != nil {
		return nil, err
	}
	if !both.SQL.Finished || !both.Compare.Finished {
		both.Notice = "A read that did not finish was stopped to stay within --query-timeout: its time is a lower bound, " +
			"and the rows were not compared. Narrow both to the same shorter period."
		return &both, nil
	}
	match := both.SQL.rows.Match(&both.Compare.rows)
	both.SameRows, both.Notice = &match.SameRows, match.Notice
	if match.SameRows {
		both.SameOrder = &match.SameOrder
	}
	both.Speedup = result.RoundToDecimals(both.SQL.Milliseconds/max(both.Compare.Milliseconds, 0.001), 2)
	return &both, nil
}

var errShareSpent = errors.New("the read has had its share of the time")

// run gives the read a share of the call's remaining time, so that a slow one still leaves an answer.
func (r *timedRead) run(ctx context.Context, tenant *database.Tenant, read sqltext.Read, params parameters, share float64) error {
	read, params, err := withOwnParams(read, params)
	if err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	limited, cancel := context.WithTimeoutCause(ctx, time.Duration(share*float64(time.Until(deadline))), errShareSpent)
	defer cancel()
	started := time.Now()
	r.rows.Cancelled = func() error { return context.Cause(limited) }
	err = tenant.Read(limited, read, params, &r.rows)
	err = cmp.Or(err, r.rows.Err)
	r.Milliseconds = float64(time.Since(started).Microseconds()) / 1000
	r.RowCount, r.Finished = r.rows.Count(), err == nil
	if errors.Is(err, errShareSpent) {
		return nil
	}
	return err
}

// withOwnParams drops the parameters that a read does not use, which the database would refuse:
// sql and compare share one list. The result is for sending only, as its placeholders are renumbered.
func withOwnParams(read sqltext.Read, params parameters) (sqltext.Read, parameters, error) {
	return preview.Bind(read.Text(), read.Dialect(), params)
}

// inCompare says which of the two statements an error is about. A database's refusal keeps its type,
// from which its SQLSTATE and hint are shown.
func inCompare(err error) error {
	if refused, ok := database.Refusal(err); ok {
		named := *refused
		named.Message = "compare: " + named.Message
		return &named
	}
	return fmt.Errorf("compare: %w", err)
}
