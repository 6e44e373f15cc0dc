package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
)

// Status is a verdict. A greater one is worse.
type Status int

// The verdicts.
const (
	OK Status = iota
	Unknown
	Warning
	Critical
)

func (s Status) String() string { return [...]string{"ok", "unknown", "warning", "critical"}[s] }

// MarshalText implements encoding.TextMarshaler.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Health is the data of check-health. The worst checks come first.
type Health struct {
	Status  Status  `json:"status"`
	Summary string  `json:"summary"`
	Window  Window  `json:"window"`
	Checks  []Check `json:"checks"`
	Notice  string  `json:"notice,omitempty"`
}

// Check is the verdict of one rule. Its value is that of its worst reading.
type Check struct {
	Name      string `json:"name"`
	Status    Status `json:"status"`
	Value     string `json:"value,omitempty"`
	Threshold string `json:"threshold"`
	// Reason is why the check could not be made, or not in full.
	Reason   string    `json:"reason,omitempty"`
	NextStep string    `json:"next_step,omitempty"`
	Per      string    `json:"per,omitempty"`
	Readings []Reading `json:"readings,omitempty"`
	// Omitted counts the readings left out, which are no worse than those shown.
	Omitted int `json:"readings_omitted,omitempty"`
}

const (
	maxReadings    = 10
	maxReasonBytes = 600
	// A longer reason is given once, however many checks it stops.
	shortReasonBytes = 80

	noMetrics = "KWDB has no recent metrics for this: a node is down or has just started, or timeseries.storage.enabled is off."
)

// Judge applies every rule to the evidence.
func (p HealthPlan) Judge(e Evidence) Health {
	cluster := newCluster(e)
	history := p.newHistory(e, cluster)
	checks := []Check{cluster.sqlCheck(e)}
	var unmeasured []string
	for _, r := range healthRules() {
		answer := e.Answers[r.name]
		sqlFailure := cluster.orLostQuorum(cmp.Or(e.SQLFailure, answer.Failure))
		switch {
		case !r.isMeasuredIn(cluster.version):
			unmeasured = append(unmeasured, r.name)
		case r.name == nodesCheck:
			checks = append(checks, cluster.nodesCheck(r, sqlFailure))
		case r.name == statementsCheck:
			checks = append(checks, cluster.statementsCheck(r, answer.Rows, sqlFailure))
		case r.metrics == nil:
			checks = append(checks, r.check(r.rowReadings(answer.Rows), sqlFailure))
		case r.name == unavailableCheck && cluster.quorumLost:
			// A node without a quorum counts no range at all, so the metric says 0.
			checks = append(checks, r.check([]Reading{{Status: Critical, Value: quorumLost}}, ""))
		case e.MetricsFailure != "":
			checks = append(checks, cluster.checkWithoutHistory(r, cluster.orLostQuorum(e.MetricsFailure)))
		default:
			checks = append(checks, r.check(history.readings(r), ""))
		}
	}
	slices.SortStableFunc(checks, func(a, b Check) int { return cmp.Compare(b.Status, a.Status) })
	shortenReasons(checks)
	health := Health{Status: checks[0].Status, Summary: summary(checks), Window: p.Window, Checks: checks}
	if trouble := cluster.describeTrouble(); trouble != "" {
		health.Summary += ". " + trouble
	}
	if unmeasured != nil {
		health.Notice = unmeasuredSentence(cluster.version, unmeasured)
	}
	return health
}

func shortenReasons(checks []Check) {
	firstWith := map[string]string{}
	for i, c := range checks {
		if first, seen := firstWith[c.Reason]; seen && len(c.Reason) > shortReasonBytes {
			checks[i].Reason = "The same as for " + first + "."
		} else {
			firstWith[c.Reason], checks[i].Reason = c.Name, result.Cut(c.Reason, maxReasonBytes)
		}
	}
}

// check is never ok with a failure, which says that the readings are not all there are.
func (r rule) check(readings []Reading, failure string) Check {
	c := Check{Name: r.name, Threshold: r.thresholdText(), Reason: failure}
	slices.SortStableFunc(readings, func(a, b Reading) int {
		if r.lowIsWorse {
			a.number, b.number = b.number, a.number
		}
		return cmp.Or(cmp.Compare(b.Status, a.Status), cmp.Compare(b.number, a.number))
	})
	if len(readings) > 0 {
		c.Status, c.Value = readings[0].Status, readings[0].Value
	}
	mayHaveNoReadings := r.events && !r.listsItself
	incomplete := c.Status == Unknown || len(readings) == 0 && !mayHaveNoReadings
	switch {
	case c.Status >= Warning:
		c.NextStep = r.nextStep
	case failure != "":
		c.Status, c.Value, readings = Unknown, "", nil
	case incomplete && r.metrics != nil:
		c.Status, c.Reason = Unknown, noMetrics
	case incomplete:
		c.Status, c.Reason = Unknown, "The database gave no value: it could not ask its nodes."
	case len(readings) == 0:
		c.Value = "none"
	}
	if r.events {
		readings = slices.DeleteFunc(readings, func(reading Reading) bool { return reading.Status == OK })
	}
	isNotable := func(reading Reading) bool { return reading.Status != OK || reading.Detail != "" }
	if len(readings) > 1 || slices.ContainsFunc(readings, isNotable) {
		c.Per, c.Readings = r.per, readings
	}
	return c
}

func (r rule) thresholdText() string {
	side := " over "
	if r.lowIsWorse {
		side = " under "
	}
	var limits []string
	if r.warning != nil {
		limits = append(limits, "warning"+side+r.format(*r.warning))
	}
	if r.critical != nil {
		limits = append(limits, "critical"+side+r.format(*r.critical))
	}
	text := strings.Join(limits, ", ")
	if r.hold > 0 {
		text += " for " + timetext.FormatSpan(r.hold)
	}
	return cmp.Or(r.threshold, text, "none: only reported")
}

func summary(checks []Check) string {
	var parts []string
	for status := Critical; status >= OK; status-- {
		if count := lists.Count(checks, func(c Check) bool { return c.Status == status }); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, status))
		}
	}
	return strings.Join(parts, ", ")
}

// Envelope is the tool's result. To fit maxBytes it gives up readings, and then the best checks.
func (h Health) Envelope(maxBytes int) ([]byte, error) {
	fitted, readings, shown := h, maxReadings, len(h.Checks)
	envelope, err := result.Shrink(maxBytes, func() ([]byte, error) {
		fitted.Checks = slices.Clone(h.Checks[:shown])
		for i, c := range fitted.Checks {
			kept := min(len(c.Readings), readings)
			fitted.Checks[i].Readings, fitted.Checks[i].Omitted = c.Readings[:kept], len(c.Readings)-kept
		}
		return result.Envelope("health_inspection", fitted)
	}, func(int) bool {
		if readings > 1 {
			readings /= 2
		} else {
			shown--
			fitted.Notice = strings.TrimSpace(fmt.Sprintf("The last %d checks do not fit in --max-result-bytes. %s", len(h.Checks)-shown, h.Notice))
		}
		return shown > 0
	})
	if shown > 0 {
		return envelope, err
	}
	return nil, fmt.Errorf("no check fits in %d bytes; raise --max-result-bytes. The summary is: %s", maxBytes, h.Summary)
}
