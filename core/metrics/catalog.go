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
	// Kind is counter, which only grows until a restart, or gauge.
	Kind        string `json:"kind"`
	Description string `json:"description"`
	// AcrossNodes is how the values of several nodes or stores become one.
	AcrossNodes Combination `json:"across_nodes"`
}

// Combination is a way to make one value of those of several nodes or stores.
type Combination string

// KWDB counts each range on one store only, so counts of ranges add up. Percentiles and shares do not.
const (
	summed   Combination = "sum"
	highest  Combination = "highest"
	lowest   Combination = "lowest"
	farthest Combination = "farthest from zero"
)

var aggregatorOf = map[Combination]Aggregator{summed: Sum, highest: Max, lowest: Min, farthest: Max}

// The kinds of metric.
const (
	gauge   = "gauge"
	counter = "counter"
)

// Catalog lists the metrics that query-metrics offers.
func Catalog() []Metric {
	return []Metric{
		{"cr.node.liveness.livenodes", "basic", "count", gauge, "Nodes that are live; a node without a quorum counts none", highest},
		{"cr.node.sys.uptime", "basic", "seconds", gauge, "Time since the process started", lowest},
		{"cr.node.sys.cpu.user.percent", "system", "cores", gauge, "CPU in user mode; 1 is one core busy", summed},
		{"cr.node.sys.cpu.sys.percent", "system", "cores", gauge, "CPU in the kernel; 1 is one core busy", summed},
		{"cr.node.sys.cpu.combined.percent-normalized", "system", "fraction", gauge, "Share of a node's cores in use, 0 to 1", highest},
		{"cr.store.capacity", "system", "bytes", gauge, "Size of the stores' disks", summed},
		{"cr.store.capacity.available", "system", "bytes", gauge, "Free space on the stores' disks", summed},
		{"cr.store.capacity.used", "system", "bytes", gauge, "Disk space that KWDB takes", summed},
		{"cr.node.sys.rss", "system", "bytes", gauge, "Resident memory of the process", summed},
		{"cr.node.sys.go.allocbytes", "system", "bytes", gauge, "Go heap in use", summed},
		{"cr.node.sys.go.totalbytes", "system", "bytes", gauge, "Memory that the Go runtime holds", summed},
		{"cr.node.sql.insert.count", "sql", "count", counter, "INSERT statements since the start", summed},
		{"cr.node.sql.update.count", "sql", "count", counter, "UPDATE statements since the start", summed},
		{"cr.node.sql.delete.count", "sql", "count", counter, "DELETE statements since the start", summed},
		{"cr.node.sql.select.count", "sql", "count", counter, "SELECT statements since the start", summed},
		{"cr.node.sql.query.count", "sql", "count", counter, "All statements since the start; its rate is QPS", summed},
		{"cr.store.rebalancing.writespersecond", "sql", "per second", gauge, "Keys written, as the rebalancer averages them", summed},
		{"cr.store.rebalancing.queriespersecond", "sql", "per second", gauge, "Key-value requests, as the rebalancer averages them", summed},
		{"cr.node.exec.latency-p99", "sql", "nanoseconds", gauge, "99th percentile time of a key-value batch", highest},
		{"cr.node.sql.service.latency-p99", "sql", "nanoseconds", gauge, "99th percentile time of a statement, from parsing to its last row", highest},
		{"cr.node.sql.distsql.exec.latency-p99", "sql", "nanoseconds", gauge, "99th percentile run time of a distributed statement", highest},
		{"cr.store.totalbytes", "storage", "bytes", gauge, "Relational keys and values, old versions included", summed},
		{"cr.store.livebytes", "storage", "bytes", gauge, "Relational keys and values, current versions only", summed},
		{"cr.store.replicas", "cluster", "count", gauge, "Replicas of ranges", summed},
		{"cr.store.replicas.leaders", "cluster", "count", gauge, "Replicas that lead their Raft group", summed},
		{"cr.store.replicas.leaseholders", "cluster", "count", gauge, "Replicas that hold their range's lease", summed},
		{"cr.store.ranges.unavailable", "cluster", "count", gauge, "Ranges without a quorum", summed},
		{"cr.store.ranges.underreplicated", "cluster", "count", gauge, "Ranges with too few replicas", summed},
		{"cr.store.ranges.overreplicated", "cluster", "count", gauge, "Ranges with too many replicas", summed},
		{"cr.store.raftlog.behind", "cluster", "count", gauge, "Raft entries that followers lack", summed},
		{"cr.store.raft.replica.consistent.latency-p99", "cluster", "nanoseconds", gauge, "99th percentile time of a Raft commit on the store itself", highest},
		{clockOffsetMetric, "network", "nanoseconds", gauge, "Mean clock offset from the other nodes, with its sign", farthest},
	}
}

const maxEchoedBytes, maxSuggestions = 200, 5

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
	text := "unknown metric: " + result.Cut(name, maxEchoedBytes) + "\n"
	if len(near) == 0 {
		return Metric{}, errors.New(text + "The metrics are " + strings.Join(names, ", "))
	}
	return Metric{}, errors.New(text + "Did you mean " + strings.Join(near[:min(len(near), maxSuggestions)], ", ") + "? kwdb://metrics lists them all.")
}

// Query asks for the metric over all nodes or stores. With rate, a counter becomes its growth a second.
func (m Metric) Query(rate bool) Query {
	if rate && m.Kind == counter {
		// The maximum is a sample's last reading, and the non-negative rate hides a restart.
		return Query{Name: m.Name, Downsampler: Max, SourceAggregator: aggregatorOf[m.AcrossNodes], Derivative: NonNegativeRate}
	}
	return Query{Name: m.Name, Downsampler: Avg, SourceAggregator: aggregatorOf[m.AcrossNodes]}
}
