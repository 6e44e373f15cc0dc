package database

import (
	"context"
	"fmt"
	"time"
	_ "time/tzdata" // a container may have no zone files
)

// SetsZone reports whether the connection string names a time zone. Without one, KWDB uses UTC.
func (t *Tenant) SetsZone() bool { return t.config.RuntimeParams["timezone"] != "" }

// Zone is the time zone of the tenant's connections. A setting that is no zone's name, such as 8, or
// that the database reads differently, becomes the offset that holds now.
func (t *Tenant) Zone(ctx context.Context) (*time.Location, error) {
	rows, err := t.Query(ctx, "SELECT now(), current_setting('timezone')")
	if err != nil {
		return nil, err
	}
	now, err := time.Parse(time.RFC3339, rows.Value())
	if err != nil {
		return nil, fmt.Errorf("cannot read the database's clock: %w", err)
	}
	_, offset := now.Zone()
	if zone, err := time.LoadLocation(rows.Values[0][1]); err == nil && zone != time.Local {
		if _, named := now.In(zone).Zone(); named == offset {
			return zone, nil
		}
	}
	return time.FixedZone("UTC"+now.Format("-07:00"), offset), nil
}
