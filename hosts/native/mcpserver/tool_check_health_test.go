package mcpserver_test

import (
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

type healthCheck struct {
	Name, Status, Value, Reason string
	Readings                    []struct{ ID, Status, Detail string }
}

func healthChecks(answer mcptest.Answer) map[string]healthCheck {
	byName := map[string]healthCheck{}
	for _, check := range mcptest.Data[struct{ Checks []healthCheck }](answer).Checks {
		byName[check.Name] = check
	}
	return byName
}

func TestHealthOnPostgresIsUnknownWhereItNeedsKWDB(t *testing.T) {
	checks := healthChecks(mcptest.Start(t, mcptest.Demo(t)).Call("check-health", `{}`))
	for _, name := range []string{"sql", "connections", "long_statements"} {
		equal(t, checks[name].Status, "ok")
	}
	for _, name := range []string{"nodes", "cpu", "failed_jobs"} {
		equal(t, checks[name].Status, "unknown")
		contains(t, checks[name].Reason, "needs KWDB")
	}
}

func TestHealthNamesTheNodeAtFaultWhileSQLIsDown(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Sources: []string{"1", "2"}, Value: func(name, source string, _ int64) (float64, bool) {
		if name == "cr.node.sql.service.latency-p99" && source == "2" {
			return 7e9, true
		}
		return 0, true
	}})
	checks := healthChecks(mcptest.Start(t, loginOnly(t, "x"), adminAt(node.URL)).Call("check-health", `{"last":"1h"}`))
	equal(t, checks["sql"].Status, "critical")
	equal(t, checks["long_statements"].Status, "unknown")
	equal(t, checks["cpu"].Status, "ok")
	equal(t, checks["latency_p99"].Readings[0].ID+" "+checks["latency_p99"].Readings[0].Status, "2 critical")
}

func TestALongHealthWindowReachesThePresent(t *testing.T) {
	since := time.Now().Add(-3 * time.Minute).UnixNano()
	node := admintest.Start(t, admintest.Options{Value: func(name, _ string, nanos int64) (float64, bool) {
		if name == "cr.node.sql.service.latency-p99" && nanos > since {
			return 7e9, true
		}
		return 0, true
	}})
	c := mcptest.Start(t, "", adminAt(node.URL))
	for _, last := range []string{"15m", "2h", "7d"} {
		checks := healthChecks(c.Call("check-health", `{"last":"`+last+`"}`))
		equal(t, checks["latency_p99"].Status+" "+checks["cpu"].Status, "critical ok")
	}
	contains(t, c.Call("query-metrics", `{"metric_names":["sys.rss"],"last":"7d"}`).OK().Text, "is not over")
}

func TestKWDBHealthAndSlowSQLSayWhoMaySeeThem(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_health", readingsTable)
	metrics := adminAt(admintest.Start(t, admintest.Options{}).URL)
	c := mcptest.Start(t, uri, metrics)
	checks := healthChecks(c.Call("check-health", `{}`))
	equal(t, checks["nodes"].Value, "live")
	equal(t, checks["connections"].Status, "ok")
	contains(t, c.Call("query-slow-sql", `{"limit":"2","sort_by":"count"}`).OK().Text, `"type":"slow_sql_inspection"`, `"fingerprint":"`, "node")

	reader := mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_health_reader", "SELECT ON TABLE readings"), metrics)
	limited := healthChecks(reader.Call("check-health", `{}`))
	equal(t, limited["long_statements"].Status, "unknown")
	reader.Call("query-slow-sql", `{}`).Fails("admin role", "GRANT admin TO mcp_health_reader")
}

func TestSlowSQLNeedsKWDB(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	c.Call("query-slow-sql", `{}`).Fails("needs KWDB")
	c.Call("query-slow-sql", `{"sort_by":"rows"}`).Fails("service_lat")
}
