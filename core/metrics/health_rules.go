package metrics

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// rule is one health check. Its readings come from metrics, or from SQL whose rows are id, value and detail.
type rule struct {
	name string
	// per is what one reading is of. It is empty for the cluster as a whole.
	per string

	metrics     []string
	downsampler Aggregator
	derivative  int
	// combine makes one value of the metrics' samples. The default is their sum.
	combine func(values []float64) float64
	scope   scope
	// hold is how long a value must last to count.
	hold time.Duration

	kwdbSQL, postgresSQL string
	// events says that a row is a job or a statement: there may be none, and only those at fault are listed.
	events bool
	// listsItself says that the SQL is among its own rows. KWDB gives none at all, and no error, when it cannot list the nodes.
	listsItself bool

	// A value above a limit is at fault, or one below it where low is set. A nil limit is never passed.
	warning, critical *float64
	low               bool
	// threshold replaces the wording that the limits would give.
	threshold string
	format    func(value float64) string
	next      string
}

// scope is the part of a series that is judged.
type scope int

const (
	worstSample scope = iota
	latestSample
	meanSample
	restartCount
)

const (
	uptimeMetric      = "cr.node.sys.uptime"
	capacityMetric    = "cr.store.capacity"
	availableMetric   = "cr.store.capacity.available"
	latencyMetric     = "cr.node.sql.service.latency-p99"
	clockOffsetMetric = "cr.node.clock-offset.meannanos"

	nodesCheck       = "nodes"
	unavailableCheck = "unavailable_ranges"
	statementsCheck  = "long_statements"

	freeDisk = "Add disk space or a node, or shorten RETENTIONS on the largest time-series tables."
)

func healthRules() []rule {
	return []rule{
		{name: nodesCheck, per: "node", kwdbSQL: nodesSQL, threshold: "critical if a node is down, warning if one is draining"},
		{name: "restarts", per: "node", metrics: []string{uptimeMetric}, downsampler: Min, scope: restartCount,
			warning: new(1.0), threshold: "warning over 1 in the last day", format: rounded,
			next: "Unless they were planned, look in the node's log for a panic, and in the kernel's for an out-of-memory kill."},
		{name: unavailableCheck, per: "store", metrics: []string{"cr.store.ranges.unavailable"}, downsampler: Max, critical: new(0.0), format: rounded,
			next: "These ranges have lost their quorum: bring the stopped nodes back, and decommission none meanwhile."},
		{name: "underreplicated_ranges", per: "store", metrics: []string{"cr.store.ranges.underreplicated"}, scope: latestSample, warning: new(0.0), format: rounded,
			next: "Bring stopped nodes back, and check that there are as many nodes with free disk as num_replicas."},
		{name: "replica_lag", per: "store", metrics: []string{"cr.store.raftlog.behind"}, downsampler: Min, hold: time.Minute, warning: new(1000.0), format: entries,
			next: "The followers of ranges that this store leads are behind. Look for a stopped node, a slow disk or a slow network, and slow down bulk writes."},
		{name: "stuck_requests", per: "store", metrics: []string{"cr.store.requests.slow.latch", "cr.store.requests.slow.lease", "cr.store.requests.slow.raft"},
			downsampler: Min, hold: 5 * time.Minute, warning: new(0.0), format: rounded,
			next: "Look for a stopped node, a stalled disk or a transaction that was left open."},
		{name: "disk_free", per: "store", metrics: []string{availableMetric, capacityMetric}, combine: ratio, scope: latestSample,
			low: true, critical: new(0.15), format: percent, next: freeDisk},
		{name: "cluster_disk_free", metrics: []string{availableMetric, capacityMetric}, combine: ratio, scope: latestSample,
			low: true, warning: new(0.20), format: percent, next: freeDisk},
		{name: "cpu", per: "node", metrics: []string{"cr.node.sys.cpu.combined.percent-normalized"}, hold: time.Minute, warning: new(0.80), format: percent,
			next: "Find what takes the time: query-slow-sql with sort_by total_time."},
		{name: "memory", per: "node", metrics: []string{"cr.node.sys.rss"}, scope: latestSample, format: mebibytes},
		{name: "file_descriptors", per: "node", metrics: []string{"cr.node.sys.fd.open", "cr.node.sys.fd.softlimit"}, combine: ratio,
			hold: 10 * time.Minute, warning: new(0.80), format: percent, next: "Raise the node's limit on open files (LimitNOFILE or ulimit -n)."},
		{name: "qps", metrics: []string{"cr.node.sql.query.count"}, downsampler: Max, derivative: NonNegativeRate, scope: meanSample, format: rounded},
		{name: "latency_p99", per: "node", metrics: []string{latencyMetric}, downsampler: Max, warning: new(1e9), critical: new(5e9), format: nanoseconds,
			next: "Find the statements with query-slow-sql, and give them to explain-query."},
		{name: "clock_offset", per: "node", metrics: []string{clockOffsetMetric}, combine: magnitude, hold: 5 * time.Minute, warning: new(300e6), format: nanoseconds,
			next: "Synchronise every node with the same NTP servers: a node whose clock drifts too far stops itself."},
		{name: "connections", per: "node", kwdbSQL: connectionsSQL, postgresSQL: postgresConnectionsSQL, warning: new(0.90), format: percent,
			next: "Shrink the clients' pools, or raise server.sql_connections.max_limit (max_connections on PostgreSQL)."},
		{name: statementsCheck, per: "statement", kwdbSQL: statementsSQL, postgresSQL: postgresStatementsSQL, events: true, listsItself: true,
			warning: new(60.0), critical: new(600.0), format: seconds,
			next: "If it is not wanted, stop it through write-query: CANCEL QUERY 'id' (SELECT pg_cancel_backend(id) on PostgreSQL)."},
		// Last, as the only SQL here that reads a range, and so waits when ranges are unavailable.
		{name: "failed_jobs", per: "job", kwdbSQL: jobsSQL, events: true, warning: new(0.0),
			threshold: "warning if one failed in the last day, or the window if longer", format: either("none", "failed"),
			next: "SHOW JOB id gives the statement. Fix the cause and run it again."},
	}
}

const (
	// Liveness outlasts a stopped node's gossip. One that was decommissioned is meant to be down.
	nodesSQL = `SELECT node_id, CASE WHEN is_live IS NOT TRUE THEN 1 WHEN draining THEN 2 ELSE 0 END, address
FROM kwdb_internal.gossip_liveness LEFT JOIN kwdb_internal.gossip_nodes USING (node_id) WHERE is_live OR NOT decommissioning ORDER BY node_id`

	connectionsSQL = `SELECT node_id, used::FLOAT8 / value::FLOAT8, used::STRING || ' of ' || value
FROM (SELECT node_id, count(*) AS used FROM kwdb_internal.cluster_sessions WHERE application_name NOT LIKE '$ internal%' GROUP BY node_id),
 kwdb_internal.cluster_settings WHERE variable = 'server.sql_connections.max_limit' ORDER BY node_id`

	// A timestamp casts to seconds in 2.x and to milliseconds since. This is one second in either.
	secondSQL = `'1970-01-01 00:00:01'::TIMESTAMP::FLOAT8`

	// A node that does not answer has a row with its id and no start.
	statementsSQL = `SELECT CASE WHEN start IS NULL THEN node_id::STRING ELSE query_id END, (now()::FLOAT8 - start::FLOAT8) / ` + secondSQL + `,
 concat(user_name, ' on node ', node_id::STRING, ': ', query)
FROM kwdb_internal.cluster_queries WHERE start IS NULL OR application_name NOT LIKE '$ internal%'`

	// A stream that was stopped on purpose counts as failed.
	jobsSQL = `SELECT job_id, 1, concat(job_type, ' at ', finished::STRING, ': ', error) FROM kwdb_internal.jobs
WHERE status = 'failed' AND finished::FLOAT8 > now()::FLOAT8 - $1::FLOAT8 * ` + secondSQL + `
 AND error NOT LIKE 'stream % is stopped successfully' ORDER BY finished DESC`

	postgresConnectionsSQL = `SELECT 1, sum(numbackends) / current_setting('max_connections')::float8,
 sum(numbackends) || ' of ' || current_setting('max_connections') FROM pg_catalog.pg_stat_database`

	postgresStatementsSQL = `SELECT pid, extract(epoch FROM now() - query_start), concat(usename, ': ', query)
FROM pg_catalog.pg_stat_activity WHERE state = 'active' AND backend_type = 'client backend'`
)

func ratio(values []float64) float64     { return values[0] / values[1] }
func magnitude(values []float64) float64 { return math.Abs(values[0]) }

func rounded(value float64) string {
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64)
}

func entries(value float64) string   { return rounded(value) + " entries" }
func percent(value float64) string   { return rounded(value*100) + "%" }
func mebibytes(value float64) string { return fmt.Sprintf("%.0f MiB", value/(1<<20)) }
func seconds(value float64) string {
	return FormatSpan(time.Duration(max(value, 0)*10) * time.Second / 10)
}

func nanoseconds(value float64) string {
	if value < 1e9 {
		return rounded(value/1e6) + "ms"
	}
	return rounded(value/1e9) + "s"
}

func either(zero, other string) func(float64) string {
	return func(value float64) string {
		if value == 0 {
			return zero
		}
		return other
	}
}
