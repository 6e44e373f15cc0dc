package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

const (
	healthSpan        = 15 * time.Minute
	longestHealthSpan = 90 * day
	healthPoints      = 90
	restartSample     = time.Minute
)

// HealthPlan says what check-health must read.
type HealthPlan struct {
	// Window is for every metric but the uptime, which is read over Day.
	Window, Day Window
	// Tail, unless it is zero, covers the unfinished last sample of a long Window, which KWDB leaves out.
	Tail Window
	span time.Duration
}

// NewHealthPlan takes the caller's length of time, which may be empty.
func NewHealthPlan(last string, nowMS int64) (HealthPlan, error) {
	span := healthSpan
	if strings.TrimSpace(last) != "" {
		var err error
		if span, err = timetext.ParseSpan(last); err != nil {
			return HealthPlan{}, fmt.Errorf("last: %w", err)
		}
	}
	if span > longestHealthSpan {
		return HealthPlan{}, errors.New("last: KWDB keeps metrics for 90d at most")
	}
	span = max(span, time.Minute) // a rate needs a few samples
	sample := roundSample(span/healthPoints, span > fineRetention)
	p := HealthPlan{Window: Recent(nowMS, span, sample), Day: Recent(nowMS, day, restartSample), span: span}
	if sample > fineSample {
		tail := max(sample, healthSpan)
		p.Tail = Recent(nowMS, tail, roundSample(tail/(2*healthPoints), false))
	}
	return p, nil
}

// HasTail says whether each query for Window must also be asked over Tail.
func (p HealthPlan) HasTail() bool { return p.Tail != Window{} }

// WithTail continues each series of a reply for Window with that of the same query for Tail.
func (p HealthPlan) WithTail(window, tail []Series) []Series {
	for i := range window {
		s := &window[i]
		s.Points = append(slices.DeleteFunc(s.Points, p.inTail), slices.DeleteFunc(tail[i].Points, func(point Point) bool { return !p.inTail(point) })...)
		s.Query.Sources = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Query.Sources, tail[i].Query.Sources))))
	}
	return window
}

func (p HealthPlan) inTail(point Point) bool {
	return p.HasTail() && point.Nanos >= p.Tail.StartMS*nanosPerMS
}

// SourceQueries asks which nodes and stores have data in the window.
func (HealthPlan) SourceQueries() []Query {
	return []Query{{Name: uptimeMetric, Downsampler: Avg, SourceAggregator: Sum}, {Name: capacityMetric, Downsampler: Avg, SourceAggregator: Sum}}
}

// Queries takes the reply to SourceQueries, and gives what to ask over Window and over Day.
func (HealthPlan) Queries(sources []Series) (window, day []Query) {
	for _, r := range healthRules() {
		for _, id := range r.sources(sources) {
			for _, name := range r.metrics {
				q := Query{Name: name, Downsampler: cmp.Or(r.downsampler, Avg), SourceAggregator: Sum, Derivative: r.derivative}
				if id != "" {
					q.Sources = []string{id}
				}
				if r.scope == restartCount {
					day = append(day, q)
				} else {
					window = append(window, q)
				}
			}
		}
	}
	return window, day
}

func (r rule) sources(reply []Series) []string {
	switch r.per {
	case "node":
		return reply[0].Query.Sources
	case "store":
		return reply[1].Query.Sources
	}
	return []string{""}
}

// Probe is the SQL of one check.
type Probe struct {
	Check  string   `json:"check"`
	SQL    string   `json:"sql"`
	Params []string `json:"params,omitempty"`
}

// Probes lists the checks that need SQL. The SQL of one that the engine cannot answer is empty.
func (p HealthPlan) Probes(dialect sqltext.Dialect, version release.Version) []Probe {
	var probes []Probe
	for _, r := range healthRules() {
		if r.kwdbSQL == "" {
			continue
		}
		probe := Probe{Check: r.name, SQL: forVersion(r.kwdbSQL, version)}
		if dialect == sqltext.PostgreSQL {
			probe.SQL = r.postgresSQL
		}
		if strings.Contains(probe.SQL, "$1") {
			probe.Params = []string{strconv.Itoa(int(max(p.span, day).Seconds()))}
		}
		probes = append(probes, probe)
	}
	return probes
}

// Evidence is what was read for a HealthPlan, or why it could not be.
type Evidence struct {
	Survey
	// Version is KWDB's, as SQL gave it. Without it, the survey's is taken.
	Version string `json:"version,omitempty"`

	// Sources, Window and Day are the replies to the plan's queries, unless there is a MetricsFailure.
	Sources        []Series `json:"sources,omitempty"`
	Window         []Series `json:"window,omitempty"`
	Day            []Series `json:"day,omitempty"`
	MetricsFailure string   `json:"metrics_failure,omitempty"`

	// SQLFailure is why no SQL ran. Down says that the fault is the database's, not the caller's.
	SQLFailure string `json:"sql_failure,omitempty"`
	Down       bool   `json:"down,omitempty"`
	// SQLHosts is how many hosts the connection string lists.
	SQLHosts int `json:"sql_hosts,omitempty"`
	// Answers holds each Probe's outcome, by check.
	Answers map[string]Answer `json:"answers,omitempty"`
}

// Answer is the outcome of a Probe.
type Answer struct {
	Rows [][]string
	// Failure is why the rows are missing or incomplete.
	Failure string
}
