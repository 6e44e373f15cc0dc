//go:build kwdb

package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	wire "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const (
	largeFleetDevices, largeFleetHours = 10_000, 500
	largeFleetWindow                   = `"table":"meters","since":"2026-03-02","until":"2026-03-22 20:00"`
)

// largeFleetCalls are the calls that are timed, each with the column that psql reads beside the device and the time.
var largeFleetCalls = []struct{ name, tool, arguments, column string }{
	{"increase", "summarize-series", largeFleetWindow + `,"column":"kwh","measure":"increase","every":"day","by":[]`, "kwh"},
	{"integral", "summarize-series", largeFleetWindow + `,"column":"kw","measure":"integral","every":"day","by":["district"]`, "kw"},
	{"forecast-sum", "forecast", `"table":"meters","column":"kw","horizon":"2d","by":[]`, "kw"},
	{"anomalies", "find-anomalies", largeFleetWindow + `,"columns":["kw"]`, "kw"},
	{"increase-each", "summarize-series", largeFleetWindow + `,"column":"kwh","measure":"increase"`, "kwh"},
	{"forecast-each", "forecast", `"table":"meters","column":"kw","horizon":"2d"`, "kw"},
}

var devicesLeft = regexp.MustCompile(`"devices_left":(\d+)`)

// BenchmarkLargeFleet runs psql and the real binary by turns, on 5 million rows of 10,000 devices on a real node.
// x-psql is the median of the rounds' ratios (target: at most 1.5), and peak-MiB the server's memory (target: under 100).
// Where the answer is full before the fleet ends, psql reads only the devices that it holds.
// The rows take minutes to load, so they stay in the database bench_series for the next run.
func BenchmarkLargeFleet(b *testing.B) {
	uri := loadLargeFleet(b)
	binary := filepath.Join(b.TempDir(), "server")
	mustRun(b, "go", "build", "-o", binary, "kwdb-mcp-server/hosts/native/cmd/kwdb-mcp-server")
	for _, timed := range largeFleetCalls {
		b.Run(timed.name, func(b *testing.B) {
			c, pid := startProcess(b, binary, uri, "--query-timeout", "10m")
			var ratios, calls []float64
			devices := largeFleetDevices
			for b.Loop() {
				started := time.Now()
				answer := undecodedAnswer(b, c, timed.tool, "{"+timed.arguments+"}")
				call, sql := time.Since(started).Seconds(), "SELECT meter, ts, "+timed.column+" FROM meters"
				if left := devicesLeft.FindStringSubmatch(answer); left != nil {
					count, err := strconv.Atoi(left[1])
					must(b, err)
					devices = largeFleetDevices - count
					sql += fmt.Sprintf(" WHERE meter < %d", devices)
				}
				started = time.Now()
				mustRun(b, "psql", "--no-psqlrc", "--no-align", "--output", os.DevNull, "--command", sql, uri)
				ratios, calls = append(ratios, call/time.Since(started).Seconds()), append(calls, call)
			}
			b.ReportMetric(float64(devices), "devices")
			b.ReportMetric(0, "ns/op") // it would be the sum of both
			b.ReportMetric(slices.Sorted(slices.Values(ratios))[len(ratios)/2], "x-psql")
			b.ReportMetric(slices.Sorted(slices.Values(calls))[len(calls)/2], "call-s")
			b.ReportMetric(peakMiB(b, pid), "peak-MiB")
		})
	}
}

// undecodedAnswer is the result of a call that must succeed. Decoding it would add the client's time to the tool's.
func undecodedAnswer(b *testing.B, c *mcptest.Client, tool, arguments string) string {
	response, err := c.GetTransport().SendRequest(b.Context(), wire.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(time.Now().String()),
		Method: string(mcp.MethodToolsCall), Params: mcp.CallToolParams{Name: tool, RawArguments: json.RawMessage(arguments)}})
	must(b, err)
	answer := string(response.Result)
	if response.Error != nil || strings.Contains(answer, `"isError":true`) {
		b.Fatalf("the call failed: %v %.1000s", response.Error, answer)
	}
	return answer
}

// loadLargeFleet makes hourly readings of power and energy from Monday 2026-03-02, unless they are there.
func loadLargeFleet(b *testing.B) (uri string) {
	const database, devicesPerInsert = "bench_series", 20
	root := kwdbtest.LiveURL(b)
	uri = kwdbtest.WithDatabase(root, database)
	exists := mcptest.Exec(b, root, "SELECT count(*) FROM [SHOW DATABASES] WHERE database_name = '"+database+"'") == "1"
	if exists && mcptest.Exec(b, uri, "SELECT count(*) FROM meters") == fmt.Sprint(largeFleetDevices*largeFleetHours) {
		return uri
	}
	mcptest.Exec(b, root, "DROP DATABASE IF EXISTS "+database+" CASCADE", "CREATE TS DATABASE "+database)
	mcptest.Exec(b, uri, "CREATE TABLE meters (ts TIMESTAMPTZ NOT NULL, kw FLOAT8, kwh FLOAT8) TAGS (meter INT4 NOT NULL, district INT4) PRIMARY TAGS (meter)")
	random := rand.New(rand.NewPCG(1, 1))
	for first := 0; first < largeFleetDevices; first += devicesPerInsert {
		sql := []byte("INSERT INTO meters VALUES ")
		for meter := first; meter < first+devicesPerInsert; meter++ {
			size, kwh := 5+50*random.Float64(), 40_000.0
			for hour := range largeFleetHours {
				kw := size * (1 + 0.4*math.Sin(float64(hour)*math.Pi/12) + 0.03*random.NormFloat64())
				kwh += kw
				sql = fmt.Appendf(sql, "(%d,%.2f,%.2f,%d,%d),", time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC).UnixMilli(), kw, kwh, meter, meter%10)
			}
		}
		mcptest.Exec(b, uri, string(sql[:len(sql)-1]))
	}
	return uri
}
