package history

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Gauges are read at each scrape.
type Gauges struct {
	CallsInFlight, Connections func() int
}

// Telemetry counts calls, and serves /metrics.
// A label is a tool's name or an outcome, never SQL, a tenant or a caller.
type Telemetry struct {
	http.Handler
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec
	overloads prometheus.Counter
}

const maxConcurrentScrapes = 4

// NewTelemetry has a registry of its own, so that a process can hold several servers. It is made at the first
// scrape, which a server on stdio never has.
func NewTelemetry(g Gauges) *Telemetry {
	fromMillisecondToMinutes := prometheus.ExponentialBuckets(0.001, 4, 10)
	t := &Telemetry{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "tool_calls_total", Help: "Tool calls that have ended."}, []string{"tool", "outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "tool_call_duration_seconds", Help: "Time that a tool call took.",
			Buckets: fromMillisecondToMinutes}, []string{"tool"}),
		overloads: prometheus.NewCounter(prometheus.CounterOpts{Name: "overloads_total", Help: "Calls turned away for the rate limit or the number in flight."}),
	}
	scraper := sync.OnceValue(func() http.Handler {
		return promhttp.HandlerFor(t.newRegistry(g), promhttp.HandlerOpts{MaxRequestsInFlight: maxConcurrentScrapes})
	})
	t.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { scraper().ServeHTTP(w, r) })
	return t
}

func (t *Telemetry) newRegistry(g Gauges) *prometheus.Registry {
	gauge := func(name, help string, read func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	prometheus.WrapRegistererWithPrefix("kwdb_mcp_", registry).MustRegister(t.calls, t.durations, t.overloads,
		gauge("calls_in_flight", "Calls that are running.", g.CallsInFlight),
		gauge("database_connections", "Database connections of all tenants, idle ones included.", g.Connections))
	return registry
}

// Call counts a tool call that has ended.
func (t *Telemetry) Call(tool, outcome string, took time.Duration) {
	t.calls.WithLabelValues(tool, outcome).Inc()
	t.durations.WithLabelValues(tool).Observe(took.Seconds())
}

// Overload counts a call that was turned away.
func (t *Telemetry) Overload() { t.overloads.Inc() }
