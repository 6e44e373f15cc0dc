package mcpserver

import (
	"context"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/hosts/native/internal/series"
)

// openSeries is how a tool chooses a table, its devices and a window.
func (s *Server) openSeries(ctx context.Context, c *call, table string, r scope.Request, defaultSpan time.Duration) (*series.Source, error) {
	tenant, described, err := s.describedTable(ctx, table)
	if err != nil {
		return nil, err
	}
	zone, err := tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	return series.Open(ctx, described, r, defaultSpan, zone, func(ctx context.Context, sql string, sink result.Sink) error {
		return c.readGenerated(ctx, tenant, sql, nil, addingSink{countingSink{sink, c}})
	})
}

// readSeries streams a caller's query into a sink. It gives the connection's zone, and any notice of a slip in the SQL.
func (s *Server) readSeries(ctx context.Context, c *call, sql string, sink result.Sink) (zone *time.Location, slip string, err error) {
	tenant, read, err := s.checkedRead(ctx, sql)
	if err != nil {
		return nil, "", err
	}
	if err := tenant.Read(ctx, read, nil, countingSink{sink, c}); err != nil {
		return nil, "", err
	}
	zone, err = tenant.Zone(ctx)
	return zone, read.Slip(), err
}

// addingSink counts on from a call's earlier queries.
type addingSink struct{ countingSink }

func (s addingSink) Begin(columns []result.Column) { s.sink.Begin(columns) }
