package mcpserver

import (
	"context"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/series"
)

// openSeries is how a tool chooses a table, its devices and a window.
func (s *Server) openSeries(ctx context.Context, c *call, table string, choice series.Choice) (*series.Source, error) {
	tenant, described, err := s.describedTable(ctx, table)
	if err != nil {
		return nil, err
	}
	zone, err := tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	return series.Open(ctx, described, choice, zone, func(ctx context.Context, sql string, params [][]byte, sink result.Sink) error {
		return c.readGenerated(ctx, tenant, sql, params, addingSink{sink, c})
	})
}

// addingSink counts the rows of all a call's queries, for its progress.
type addingSink struct {
	result.Sink
	call *call
}

func (s addingSink) Add(row [][]byte) bool {
	s.call.rows.Add(1)
	return s.Sink.Add(row)
}
