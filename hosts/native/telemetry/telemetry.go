// Package telemetry is the server's own Prometheus metrics. A label is a tool's name or an outcome,
// never SQL, a tenant or a caller.
package telemetry

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Gauges are read at each scrape.
type Gauges struct {
	CallsInFlight, Connections func() int
}

// Telemetry counts calls, and serves /metrics.
type Telemetry struct {
	http.Handler
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec
	overloads prometheus.Counter
}

// New has a registry of its own, so that a process can hold several servers.
func New(g Gauges) *Telemetry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("kwdb_mcp_", registry))
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "calls_in_flight", Help: "Calls that are running."},
		func() float64 { return float64(g.CallsInFlight()) })
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "database_connections", Help: "Database connections of all tenants, idle ones included."},
		func() float64 { return float64(g.Connections()) })
	return &Telemetry{
		Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}),
		calls:   factory.NewCounterVec(prometheus.CounterOpts{Name: "tool_calls_total", Help: "Tool calls that have ended."}, []string{"tool", "outcome"}),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{Name: "tool_call_duration_seconds", Help: "Time that a tool call took.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10)}, []string{"tool"}),
		overloads: factory.NewCounter(prometheus.CounterOpts{Name: "overloads_total", Help: "Calls turned away for the rate limit or the number in flight."}),
	}
}

// Call counts a tool call that has ended.
func (t *Telemetry) Call(tool, outcome string, took time.Duration) {
	t.calls.WithLabelValues(tool, outcome).Inc()
	t.durations.WithLabelValues(tool).Observe(took.Seconds())
}

// Overload counts a call that was turned away.
func (t *Telemetry) Overload() { t.overloads.Inc() }
