package metrics

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/release"
)

// featureOf tells which feature a metric came with, unless every version has it.
func featureOf(metric string) (feature release.Feature, needed bool) {
	if strings.HasPrefix(metric, "cr.node.sys.") {
		return release.RuntimeMetrics, true
	}
	return release.ConsistencyLatency, strings.HasPrefix(metric, "cr.store.raft.replica.consistent.latency")
}

func isMeasured(metric, version string) bool {
	feature, needed := featureOf(metric)
	return !needed || release.Parse(version).Has(feature)
}

func (r rule) isMeasuredIn(version string) bool {
	return !slices.ContainsFunc(r.metrics, func(metric string) bool { return !isMeasured(metric, version) })
}

// MayBeUnmeasured reports a series that is all zeros or empty, of a metric that some versions lack.
func (s Series) MayBeUnmeasured() bool {
	_, needed := featureOf(s.Query.Name)
	return needed && !slices.ContainsFunc(s.Points, func(p Point) bool { return p.Value != 0 })
}

// MarkUnmeasured takes the zeros out of each series whose metric the version lacks.
func MarkUnmeasured(reply []Series, version string) {
	for i, s := range reply {
		if s.MayBeUnmeasured() && !isMeasured(s.Query.Name, version) {
			reply[i].Points, reply[i].UnmeasuredIn = nil, version
		}
	}
}

func unmeasuredNotice(reply []Series) string {
	var version string
	var names []string
	for _, s := range reply {
		name := s.Query.Name
		if strings.HasPrefix(name, "cr.node.sys.") {
			name = "cr.node.sys.*"
		}
		if s.UnmeasuredIn != "" && !slices.Contains(names, name) {
			version, names = s.UnmeasuredIn, append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return unmeasuredSentence(version, names)
}

func unmeasuredSentence(version string, names []string) string {
	return "Left out, as KWDB " + version + " does not measure them: " + strings.Join(names, ", ") + "."
}
