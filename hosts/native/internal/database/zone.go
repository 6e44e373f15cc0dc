package database

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

// zoneLifetime is how long a zone that the connection string does not name is trusted. The database's
// default can change, and only a new connection takes it up.
const zoneLifetime = time.Minute

// sessionZone is the time zone that a connection began with.
type sessionZone struct {
	// setting is the zone as the database reported it.
	setting string
	// location is nil if only the database can tell what the setting means.
	location *time.Location
	// region is set for a named zone of KWDB, other than UTC.
	region   *time.Location
	learntAt time.Time
}

func newSessionZone(setting string, dialect sqltext.Dialect) *sessionZone {
	zone := &sessionZone{setting: setting, learntAt: time.Now()}
	hours, hoursErr := strconv.Atoi(setting)
	posix, posixErr := time.Parse("UTC-07:00", setting)
	switch {
	case setting == "UTC", setting == "" && dialect == sqltext.KWDB:
		zone.location = time.UTC
	case hoursErr == nil && dialect == sqltext.KWDB:
		zone.location = fixedZone(hours * int(time.Hour/time.Second))
	case posixErr == nil: // zoneAsMeant's spelling, which counts westwards
		_, west := posix.Zone()
		zone.location = fixedZone(-west)
	case strings.Contains(setting, "/"): // an abbreviation or an offset can mean something else to the database
		zone.location, _ = time.LoadLocation(setting)
	}
	if dialect == sqltext.KWDB && zone.location != time.UTC {
		zone.region, _ = time.LoadLocation(setting)
	}
	return zone
}

func fixedZone(offset int) *time.Location {
	return time.FixedZone("UTC"+timetext.FormatOffset(offset), offset)
}

// setsZone reports whether the connection string names a time zone. Without one, the database's default holds.
func (t *Tenant) setsZone() bool { return t.config.RuntimeParams["timezone"] != "" }

func (t *Tenant) isOutdated(zone *sessionZone) bool {
	return !t.setsZone() && time.Since(zone.learntAt) > zoneLifetime
}

// learnZone also drops the connections that began with another zone, so that all statements agree.
func (t *Tenant) learnZone(zone *sessionZone) {
	if earlier := t.zone.Swap(zone); earlier != nil && earlier.setting != zone.setting {
		t.pool.dropIdle(func(c *conn) bool { return c.tenant == t && c.zone.setting != zone.setting })
	}
}

func (t *Tenant) currentZone(ctx context.Context) (*sessionZone, error) {
	if zone := t.zone.Load(); zone != nil && !t.isOutdated(zone) {
		return zone, nil
	}
	c, err := t.borrow(ctx)
	if err != nil {
		return nil, err
	}
	t.giveBack(ctx, c)
	return c.zone, nil
}

// Zone is the time zone of the tenant's connections, whether their string or the database names it.
// It sends no query for UTC, a region's name, or KWDB's whole hours. A setting that is no zone's name,
// or that the database reads differently, becomes the offset that holds now.
func (t *Tenant) Zone(ctx context.Context) (*time.Location, error) {
	zone, err := t.currentZone(ctx)
	if err != nil {
		return nil, err
	}
	if zone.location != nil {
		return zone.location, nil
	}
	return zoneFrom(t.Query(ctx, zoneSQL))
}

const zoneSQL = "SELECT now(), current_setting('timezone')"

// zoneFrom reads the answer to zoneSQL.
func zoneFrom(rows result.Rows, err error) (*time.Location, error) {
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
	return fixedZone(offset), nil
}
