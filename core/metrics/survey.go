package metrics

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lazy"
)

// Survey is what the admin API tells from memory, and so also in an outage.
type Survey struct {
	Hosts    []Host   `json:"hosts,omitempty"`
	Liveness Liveness `json:"liveness,omitzero"`
}

// Host is one address of the admin API, with its reply to /_status/vars or the way in which it gave none.
type Host struct {
	URL     string  `json:"url"`
	Vars    string  `json:"vars,omitempty"`
	Silence Silence `json:"silence,omitempty"`
}

// Silence is a way of not answering.
type Silence string

// A stopped node cannot be reached, and a frozen one hangs. So does a host behind a firewall, or without power.
const (
	Unreachable Silence = "unreachable"
	Hangs       Silence = "hangs"
)

// HasLostQuorum reports that nothing but the survey will be answered.
func (s Survey) HasLostQuorum() bool { return newCluster(Evidence{Survey: s}).quorumLost }

// ShowsOutage reports that a node is down, so that a request may never be answered.
func (s Survey) ShowsOutage() bool { return newCluster(Evidence{Survey: s}).describeTrouble() != "" }

// Vars is what a node says of itself at /_status/vars. It is zero for any other text.
type Vars struct {
	NodeID              int
	Version, SQLAddress string
	// values holds each metric by its name there, and then by store. A node's own are under "".
	values map[string]map[string]float64
}

var (
	varsLine  = lazy.Regexp(`^(\w+)(?:\{(.*)\})? (\S+)$`)
	varsLabel = lazy.Regexp(`(\w+)="([^"]{0,260})"`)
)

// ParseVars reads Prometheus's text format, but for histograms.
func ParseVars(text string) Vars {
	v := Vars{values: map[string]map[string]float64{}}
	for line := range strings.Lines(text) {
		if strings.Contains(line, "_bucket{") {
			continue
		}
		parts := varsLine().FindStringSubmatch(strings.TrimSpace(line))
		if parts == nil {
			continue
		}
		name, labels := parts[1], map[string]string{}
		value, err := strconv.ParseFloat(parts[3], 64)
		if err != nil {
			continue
		}
		for _, label := range varsLabel().FindAllStringSubmatch(parts[2], -1) {
			labels[label[1]] = label[2]
		}
		switch name {
		case "node_id":
			v.NodeID, v.SQLAddress = int(value), labels["sql_addr"]
		case "build_timestamp":
			v.Version = labels["tag"]
		}
		if v.values[name] == nil {
			v.values[name] = map[string]float64{}
		}
		v.values[name][labels["store"]] = value
	}
	return v
}

// IsCutOff reports a node that cannot renew its own heartbeat, which takes a quorum. It then counts no live node.
func (v Vars) IsCutOff() bool {
	live, isReported := v.values["liveness_livenodes"][""]
	return isReported && live == 0
}

// of gives a metric's values by store.
func (v Vars) of(metric string) map[string]float64 {
	name := strings.TrimPrefix(strings.TrimPrefix(metric, "cr.node."), "cr.store.")
	return v.values[strings.NewReplacer(".", "_", "-", "_").Replace(name)]
}

func (v Vars) stores() []string { return slices.Sorted(maps.Keys(v.of(capacityMetric))) }
