package metrics

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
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

	// A value above a limit is at fault, or one below it where lowIsWorse is set. A nil limit is never passed.
	warning, critical *float64
	lowIsWorse        bool
	// threshold replaces the wording that the limits would give.
	threshold string
	format    func(value float64) string
	nextStep  string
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
			nextStep: "Unless they were planned, look in the node's log for a panic, and in the kernel's for an out-of-memory kill."},
		{name: unavailableCheck, per: "store", metrics: []string{"cr.store.ranges.unavailable"}, downsampler: Max, critical: new(0.0), format: rounded,
			nextStep: "These ranges have lost their quorum: bring the stopped nodes back, and decommission none meanwhile."},
		{name: "underreplicated_ranges", per: "store", metrics: []string{"cr.store.ranges.underreplicated"}, scope: latestSample, warning: new(0.0), format: rounded,
			nextStep: "Bring stopped nodes back, and check that there are as many nodes with free disk as num_replicas."},
		{name: "replica_lag", per: "store", metrics: []string{"cr.store.raftlog.behind"}, downsampler: Min, hold: time.Minute, warning: new(1000.0), format: entries,
			nextStep: "The followers of ranges that this store leads are behind. Look for a stopped node, a slow disk or a slow network, and slow down bulk writes."},
		{name: "stuck_requests", per: "store", metrics: []string{"cr.store.requests.slow.latch", "cr.store.requests.slow.lease", "cr.store.requests.slow.raft"},
			downsampler: Min, hold: 5 * time.Minute, warning: new(0.0), format: rounded,
			nextStep: "Look for a stopped node, a stalled disk or a transaction that was left open."},
		{name: "disk_free", per: "store", metrics: []string{availableMetric, capacityMetric}, combine: ratio, scope: latestSample,
			lowIsWorse: true, critical: new(0.15), format: percent, nextStep: freeDisk},
		{name: "cluster_disk_free", metrics: []string{availableMetric, capacityMetric}, combine: ratio, scope: latestSample,
			lowIsWorse: true, warning: new(0.20), format: percent, nextStep: freeDisk},
		{name: "cpu", per: "node", metrics: []string{"cr.node.sys.cpu.combined.percent-normalized"}, hold: time.Minute, warning: new(0.80), format: percent,
			nextStep: "Find what takes the time: query-slow-sql with sort_by total_time."},
		{name: "memory", per: "node", metrics: []string{"cr.node.sys.rss"}, scope: latestSample, format: mebibytes},
		{name: "file_descriptors", per: "node", metrics: []string{"cr.node.sys.fd.open", "cr.node.sys.fd.softlimit"}, combine: ratio,
			hold: 10 * time.Minute, warning: new(0.80), format: percent, nextStep: "Raise the node's limit on open files (LimitNOFILE or ulimit -n)."},
		{name: "qps", metrics: []string{"cr.node.sql.query.count"}, downsampler: Max, derivative: NonNegativeRate, scope: meanSample, format: rounded},
		{name: "latency_p99", per: "node", metrics: []string{latencyMetric}, downsampler: Max, warning: new(1e9), critical: new(5e9), format: nanoseconds,
			nextStep: "Find the statements with query-slow-sql, and give them to explain-query."},
		{name: "clock_offset", per: "node", metrics: []string{clockOffsetMetric}, combine: magnitude, hold: 5 * time.Minute, warning: new(300e6), format: nanoseconds,
			nextStep: "Synchronise every node with the same NTP servers: a node whose clock drifts too far stops itself."},
		{name: "connections", per: "node", kwdbSQL: connectionsSQL, postgresSQL: postgresConnectionsSQL, warning: new(0.90), format: percent,
			nextStep: "Shrink the clients' pools, or raise server.sql_connections.max_limit (max_connections on PostgreSQL)."},
		{name: statementsCheck, per: "statement", kwdbSQL: statementsSQL, postgresSQL: postgresStatementsSQL, events: true, listsItself: true,
			warning: new(60.0), critical: new(600.0), format: seconds,
			nextStep: "If it is not wanted, stop it through write-query: CANCEL QUERY 'id' (SELECT pg_cancel_backend(id) on PostgreSQL)."},
		// Last, as the only SQL here that reads a range, and so waits when ranges are unavailable.
		{name: "failed_jobs", per: "job", kwdbSQL: jobsSQL, events: true, warning: new(0.0),
			threshold: "warning if one failed in the last day, or the window if longer", format: jobOutcome,
			nextStep: "SHOW JOB id gives the statement. Fix the cause and run it again."},
	}
}

func ratio(values []float64) float64     { return values[0] / values[1] }
func magnitude(values []float64) float64 { return math.Abs(values[0]) }

func rounded(value float64) string {
	return strconv.FormatFloat(result.RoundToDecimals(value, 2), 'f', -1, 64)
}

func entries(value float64) string   { return rounded(value) + " entries" }
func percent(value float64) string   { return rounded(value*100) + "%" }
func mebibytes(value float64) string { return fmt.Sprintf("%.0f MiB", value/(1<<20)) }

// seconds keeps tenths.
func seconds(value float64) string {
	return timetext.FormatSpan(time.Duration(max(value, 0)*10) * time.Second / 10)
}

func nanoseconds(value float64) string {
	if value < 1e9 {
		return rounded(value/1e6) + "ms"
	}
	return rounded(value/1e9) + "s"
}

func jobOutcome(failures float64) string {
	if failures == 0 {
		return "none"
	}
	return "failed"
}
