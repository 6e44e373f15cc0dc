package mcpserver_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// forecastCase is hourly values from Start, and those that came after them.
type forecastCase struct {
	Start       time.Time
	Train, Test []float64
}

// BenchmarkForecastAccuracy scores the tool, with its defaults, on the files in the directory $SERIES.
// The targets are a MASE of at most 0.79 on M4 and 0.92 on the grid areas, 76% to 85% in the band, and 5% more with a glitch.
func BenchmarkForecastAccuracy(b *testing.B) {
	dir := os.Getenv("SERIES")
	if dir == "" {
		b.Skip("set SERIES to the directory of m4-hourly.jsonl.xz and eia-load.jsonl.xz")
	}
	for _, name := range []string{"m4-hourly", "eia-load"} {
		cases := readForecastCases(b, filepath.Join(dir, name+".jsonl.xz"))
		// One value among the last so many is multiplied by 100.
		for _, glitch := range []struct {
			name  string
			hours int
		}{{"clean", 0}, {"glitch-in-last-week", 168}, {"glitch-in-last-day", 24}, {"glitch-in-last-hour", 1}} {
			b.Run(name+"/"+glitch.name, func(b *testing.B) {
				c := mcptest.Start(b, loadForecastCases(b, cases, glitch.hours))
				for b.Loop() {
					scoreForecasts(b, c, cases)
				}
			})
		}
	}
}

func readForecastCases(b *testing.B, path string) (cases []forecastCase) {
	lines, err := exec.CommandContext(b.Context(), "xz", "--decompress", "--stdout", path).Output()
	mcptest.Must(b, err)
	for line := range bytes.Lines(lines) {
		var c forecastCase
		mcptest.Must(b, json.Unmarshal(line, &c))
		cases = append(cases, c)
	}
	return cases
}

func loadForecastCases(b *testing.B, cases []forecastCase, glitchHours int) (uri string) {
	random := rand.New(rand.NewPCG(1, 1))
	sql := []byte("CREATE TABLE cases (id int, ts timestamptz, y float8, PRIMARY KEY (id, ts));")
	for id, c := range cases {
		train := append([]float64(nil), c.Train...)
		if glitchHours > 0 {
			train[len(train)-1-random.IntN(glitchHours)] *= 100
		}
		values, err := json.Marshal(train)
		mcptest.Must(b, err)
		sql = fmt.Appendf(sql, "INSERT INTO cases SELECT %d, '%s'::timestamptz + (n - 1) * interval '1 hour', y FROM unnest('{%s}'::float8[]) WITH ORDINALITY AS t (y, n);",
			id, c.Start.Format(time.RFC3339), values[1:len(values)-1])
	}
	return mcptest.Postgres(b, string(sql)+"ANALYZE cases")
}

// scoreForecasts reports MASE: the mean absolute error over the mean of |y[t] - y[t-24]| in the history, averaged over the cases.
func scoreForecasts(b *testing.B, c *mcptest.Client, cases []forecastCase) {
	var mase, yesterdaysMASE, inBand float64
	for id, one := range cases {
		answer := callForecast(c, fmt.Sprintf(`{"table":"cases","where":"id = %d","horizon":"%dh"}`, id, len(one.Test)))
		mcptest.Equal(b, len(answer.Forecasts), 1)
		f, hours, scale := answer.Forecasts[0], len(one.Train), 0.0
		mcptest.Equal(b, f.Start, one.Start.Add(time.Duration(hours)*time.Hour).Format(time.RFC3339))
		for i := 24; i < hours; i++ {
			scale += math.Abs(one.Train[i]-one.Train[i-24]) / float64(hours-24)
		}
		share := 1 / float64(len(one.Test)*len(cases))
		for i, actual := range one.Test {
			mase += share * math.Abs(f.Values[i]-actual) / scale
			yesterdaysMASE += share * math.Abs(one.Train[hours-24+i%24]-actual) / scale
			if f.Low[i] <= actual && actual <= f.High[i] {
				inBand += share
			}
		}
	}
	b.ReportMetric(mase, "MASE")
	b.ReportMetric(yesterdaysMASE, "yesterday-MASE")
	b.ReportMetric(100*inBand, "%-in-band")
}
