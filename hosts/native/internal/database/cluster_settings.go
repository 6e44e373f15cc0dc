package database

import (
	"context"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// Setting is a cluster setting of KWDB that is not at its default, and changes answers or puts data at risk.
type Setting struct {
	// Value is "unknown" for a setting that the user may not read.
	Name, Value string
	// Effect says in a sentence what the setting does, and what the server does about it.
	Effect string
}

const (
	autoLimitSetting = "sql.auto_limit.quantity"
	zoneSetting      = "cluster.connection.timezone"
)

type watchedSetting struct {
	name     string
	harmless []string // the default, and values that act like it
	effect   string
}

var watchedSettings = []watchedSetting{
	{autoLimitSetting, []string{"0"},
		"KWDB cuts every SELECT that has no LIMIT to this many rows, with no sign; the server adds LIMIT ALL, so its answers are whole."},
	{zoneSetting, []string{"UTC", "", "+00:00"},
		"Times are read and shown in this zone unless the connection string names one; the server takes up a change within a minute."},
	{"ts.dedup.rule", []string{"override"},
		"A time-series row for a device and timestamp that the table has does not replace the old one; write-query says what becomes of it, if its user is an admin."},
	{"default_transaction_read_only.enabled", []string{"false"},
		"The cluster is in read-only mode; write-query passes on KWDB's refusal."},
	{"sql.notices.enabled", []string{"true"},
		"KWDB does not say when it rejects or discards some rows of a write, so write-query cannot pass that on."},
	{"sql.defaults.default_int_size", []string{"8"},
		"INT means a 4-byte integer, so a cast of a larger value fails; the server passes on the error."},
	{"ts.wal.wal_level", []string{"1", "2"},
		"Time-series writes that succeeded can be lost if a node crashes; the server cannot detect that."},
	{"ts.raft_log.sync_period", []string{"0s"},
		"Time-series writes that succeeded within this period can be lost if the nodes lose power; the server cannot detect that."},
	{"ts.ack_before_application.enabled", []string{"false"},
		"A time-series write succeeds before it is stored, so a read just after it may miss it; the server does not wait."},
}

// Settings lists the cluster settings that change answers, as they are now. A user who may not read
// cluster settings gets those that show in a session, and a last entry that names the others as unknown.
// PostgreSQL has none.
func (t *Tenant) Settings(ctx context.Context) ([]Setting, error) {
	engine, err := t.Engine(ctx)
	if err != nil || engine.Dialect != sqltext.KWDB {
		return nil, err
	}
	values, err := t.readSettings(ctx)
	forbidden := IsForbidden(err)
	if forbidden {
		values, err = t.inferSettings(ctx)
	}
	if err != nil {
		return nil, err
	}
	var changed []Setting
	var unknown []string
	for _, watched := range watchedSettings {
		switch value, known := values[watched.name]; {
		case known && !slices.Contains(watched.harmless, value):
			changed = append(changed, Setting{watched.name, value, watched.effect})
		case !known && forbidden:
			unknown = append(unknown, watched.name)
		}
	}
	if len(unknown) > 0 {
		changed = append(changed, Setting{strings.Join(unknown, ", "), "unknown", "Only an admin may read these; the server assumes their defaults."})
	}
	return changed, nil
}

func (t *Tenant) readSettings(ctx context.Context) (map[string]string, error) {
	var names []string
	for _, watched := range watchedSettings {
		names = append(names, sqltext.QuoteString(watched.name))
	}
	rows, err := t.Query(ctx, "SELECT variable, value FROM kwdb_internal.cluster_settings WHERE variable IN ("+strings.Join(names, ", ")+")")
	values := map[string]string{}
	for _, row := range rows.Values {
		values[row[0]] = row[1]
	}
	return values, err
}

// inferSettings finds the settings whose effect any user can see.
func (t *Tenant) inferSettings(ctx context.Context) (map[string]string, error) {
	values := map[string]string{autoLimitSetting: "0"}
	var plan result.Rows
	bareSelect := request{sql: "EXPLAIN SELECT generate_series(1, 2)", dialect: sqltext.KWDB} // with no LIMIT ALL
	if err := t.read(ctx, bareSelect, &plan); err != nil {
		return nil, err
	}
	for _, row := range plan.Values {
		if field, description := row[1], row[2]; field == "count" {
			values[autoLimitSetting] = description
		}
	}
	if t.setsZone() {
		return values, nil
	}
	zone, err := t.currentZone(ctx)
	if err != nil {
		return nil, err
	}
	values[zoneSetting] = zone.setting
	return values, nil
}
