// Package metrics plans requests for KWDB's own metrics, and reads, summarises and judges the replies.
package metrics

import (
	"errors"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/spelling"
)

// Metric is one entry of the catalog.
type Metric struct {
	Name     string `json:"name"`
	Category string `json:"category"`
	Unit     string `json:"unit"`
	// Kind is Counter, which only grows until a restart, or Gauge.
	Kind        string `json:"kind"`
	Description string `json:"description"`
	// across is how the values of several nodes or stores become one.
	across Aggregator
}

// The kinds of metric.
const (
	Gauge   = "gauge"
	Counter = "counter"
)

// Catalog lists the metrics that query-metrics offers.
func Catalog() []Metric {
	return []Metric{
		{"cr.node.liveness.livenodes", "basic", "count", Gauge, "Nodes that are live", Avg},
		{"cr.node.sys.uptime", "basic", "seconds", Gauge, "Time since the process started", Avg},
		{"cr.node.sys.cpu.user.percent", "system", "cores", Gauge, "CPU in user mode; 1 is one core busy", Sum},
		{"cr.node.sys.cpu.sys.percent", "system", "cores", Gauge, "CPU in the kernel; 1 is one core busy", Sum},
		{"cr.node.sys.cpu.combined.percent-normalized", "system", "fraction", Gauge, "Share of a node's cores in use, 0 to 1, added over nodes", Sum},
		{"cr.store.capacity", "system", "bytes", Gauge, "Size of the stores' disks", Sum},
		{"cr.store.capacity.available", "system", "bytes", Gauge, "Free space on the stores' disks", Sum},
		{"cr.store.capacity.used", "system", "bytes", Gauge, "Disk space that KWDB takes", Sum},
		{"cr.node.sys.rss", "system", "bytes", Gauge, "Resident memory of the process", Sum},
		{"cr.node.sys.go.allocbytes", "system", "bytes", Gauge, "Go heap in use", Sum},
		{"cr.node.sys.go.totalbytes", "system", "bytes", Gauge, "Memory that the Go runtime holds", Sum},
		{"cr.node.sql.insert.count", "sql", "count", Counter, "INSERT statements since the start", Sum},
		{"cr.node.sql.update.count", "sql", "count", Counter, "UPDATE statements since the start", Sum},
		{"cr.node.sql.delete.count", "sql", "count", Counter, "DELETE statements since the start", Sum},
		{"cr.node.sql.select.count", "sql", "count", Counter, "SELECT statements since the start", Sum},
		{"cr.node.sql.query.count", "sql", "count", Counter, "All statements since the start; its rate is QPS", Sum},
		{"cr.store.rebalancing.writespersecond", "sql", "per second", Gauge, "Keys written, as the rebalancer averages them", Sum},
		{"cr.store.rebalancing.queriespersecond", "sql", "per second", Gauge, "Key-value requests, as the rebalancer averages them", Sum},
		{"cr.node.exec.latency-p99", "sql", "nanoseconds", Gauge, "99th percentile time of a key-value batch", Avg},
		{"cr.node.sql.service.latency-p99", "sql", "nanoseconds", Gauge, "99th percentile time of a statement, from parsing to its last row", Avg},
		{"cr.node.sql.distsql.exec.latency-p99", "sql", "nanoseconds", Gauge, "99th percentile run time of a distributed statement", Avg},
		{"cr.store.totalbytes", "storage", "bytes", Gauge, "Relational keys and values, old versions included", Sum},
		{"cr.store.livebytes", "storage", "bytes", Gauge, "Relational keys and values, current versions only", Sum},
		{"cr.store.replicas", "cluster", "count", Gauge, "Replicas of ranges", Sum},
		{"cr.store.replicas.leaders", "cluster", "count", Gauge, "Replicas that lead their Raft group", Sum},
		{"cr.store.replicas.leaseholders", "cluster", "count", Gauge, "Replicas that hold their range's lease", Sum},
		{"cr.store.ranges.unavailable", "cluster", "count", Gauge, "Ranges without a quorum, on the worst store", Max},
		{"cr.store.ranges.underreplicated", "cluster", "count", Gauge, "Ranges with too few replicas, on the worst store", Max},
		{"cr.store.ranges.overreplicated", "cluster", "count", Gauge, "Ranges with too many replicas, on the worst store", Max},
		{"cr.store.raftlog.behind", "cluster", "count", Gauge, "Raft entries that followers lack, on the worst store", Max},
		{"cr.store.raft.replica.consistent.latency-p99", "cluster", "nanoseconds", Gauge, "99th percentile lag of a replica", Avg},
		{"cr.node.clock-offset.meannanos", "network", "nanoseconds", Gauge, "Mean clock offset from the other nodes, on the worst node", Max},
	}
}

// Find takes a name in any case, and with or without its "cr.node." or "cr.store.".
func Find(name string) (Metric, error) {
	typed := strings.ToLower(strings.Trim(name, " \t\r\n\"'`"))
	var names, containing []string
	for _, m := range Catalog() {
		if slices.Contains([]string{typed, "cr.node." + typed, "cr.store." + typed}, m.Name) {
			return m, nil
		}
		names = append(names, m.Name)
		if strings.Contains(m.Name+" "+strings.ToLower(m.Description), typed) {
			containing = append(containing, m.Name)
		}
	}
	near := containing
	if len(near) == 0 {
		near = spelling.Nearest(typed, names, 3)
	}
	text := "unknown metric: " + result.Cut(name, 200) + "\n"
	if len(near) == 0 {
		return Metric{}, errors.New(text + "The metrics are " + strings.Join(names, ", "))
	}
	return Metric{}, errors.New(text + "Did you mean " + strings.Join(near[:min(len(near), 5)], ", ") + "? kwdb://metrics lists them all.")
}

// Query asks for the metric over all nodes or stores. With rate, a counter becomes its growth a second.
func (m Metric) Query(rate bool) Query {
	if rate && m.Kind == Counter {
		// The maximum is a sample's last reading, and the non-negative rate hides a restart.
		return Query{Name: m.Name, Downsampler: Max, SourceAggregator: m.across, Derivative: NonNegativeRate}
	}
	return Query{Name: m.Name, Downsampler: Avg, SourceAggregator: m.across}
}
