// Package gaps finds devices that stopped reporting and holes in their readings. It reads the
// arguments, writes the SQL with which the database does the scan, and makes the report.
package gaps

import (
	"fmt"
	"time"

	"kwdb-mcp-server/core/internal/scope"
	"kwdb-mcp-server/core/schema"
)

// Request is the arguments as typed.
type Request struct {
	Interval, Since, Until, Where, TimeColumn string
	// DeviceColumns is nil if it was left out, and empty for a table that holds one series.
	DeviceColumns []string
}

// Plan is a request that has been checked against its table.
type Plan struct {
	scope    *scope.Scope
	interval time.Duration
}

// NewPlan checks a request. Its errors say which argument to change.
func NewPlan(table *schema.Table, r Request) (*Plan, error) {
	interval, err := parseInterval(r.Interval)
	if err != nil {
		return nil, fmt.Errorf("interval: %w", err)
	}
	s, err := scope.New(table, scope.Request{Since: r.Since, Until: r.Until, Where: r.Where, TimeColumn: r.TimeColumn, DeviceColumns: r.DeviceColumns})
	if err != nil {
		return nil, err
	}
	return &Plan{s, interval}, nil
}

// tolerance is the longest silence that is not a gap.
func (p *Plan) tolerance() time.Duration { return p.interval + p.interval/2 }
