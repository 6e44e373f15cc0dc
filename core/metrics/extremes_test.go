package metrics_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/timetext"
)

const readingMS, keptMS = 10_000, 10 * 24 * 3600_000

// store answers as KWDB does: it reduces each source's sample, then takes rates, then combines the sources.
type store struct {
	nowMS, firstMS int64
	// readings has each source's, one every readingMS from firstMS.
	readings [][]float64
}

func newStore(random *rand.Rand, sources int, span time.Duration, grows bool) store {
	s := store{nowMS: 1798220389000 + random.Int64N(3600_000)}
	s.firstMS = (s.nowMS - 2*span.Milliseconds()) / readingMS * readingMS
	for range sources {
		readings := make([]float64, (s.nowMS-s.firstMS)/readingMS)
		for i := range readings {
			if readings[i] = float64(random.IntN(1e6)); grows && i > 0 {
				readings[i] += readings[i-1]
			}
		}
		s.readings = append(s.readings, readings)
	}
	return s
}

func reduce(by metrics.Aggregator, values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return map[metrics.Aggregator]float64{metrics.Sum: sum, metrics.Avg: sum / float64(len(values)), metrics.Max: slices.Max(values), metrics.Min: slices.Min(values)}[by]
}

func (s store) read(w metrics.Window, queries []metrics.Query) (reply []metrics.Series, _ error) {
	if w.StartMS > w.EndMS || w.StartMS/w.SampleMS*w.SampleMS+w.SampleMS > s.nowMS {
		return nil, fmt.Errorf("KWDB refuses the window %+v", w)
	}
	for _, q := range queries {
		sample := func(source []float64, ms int64) float64 {
			return reduce(q.Downsampler, source[(ms-s.firstMS)/readingMS:][:w.SampleMS/readingMS])
		}
		series := metrics.Series{Query: q}
		series.Query.Sources = []string{"1", "2", "3"}[:len(s.readings)]
		for ms := w.StartMS / w.SampleMS * w.SampleMS; ms <= w.EndMS && ms+w.SampleMS <= s.nowMS; ms += w.SampleMS {
			var values []float64
			for _, source := range s.readings {
				value := sample(source, ms)
				if q.Derivative != 0 {
					value = (value - sample(source, ms-w.SampleMS)) / float64(w.SampleMS/1000)
				}
				values = append(values, value)
			}
			if w.SampleMS > readingMS || ms > s.nowMS-keptMS-readingMS {
				series.Points = append(series.Points, metrics.Point{Nanos: ms * 1e6, Value: reduce(q.SourceAggregator, values)})
			}
		}
		reply = append(reply, series)
	}
	return reply, nil
}

func (s store) report(t *testing.T, name string, span time.Duration) (metrics.Plan, metrics.Report) {
	plan, err := metrics.NewPlan(metrics.Ask{Names: []string{name}, Last: timetext.FormatSpan(span), Rate: true, NowMS: s.nowMS, MaxBytes: 1 << 18, MaxPoints: 1000})
	if err != nil {
		t.Fatal(err)
	}
	reply, _ := s.read(plan.Window, plan.Queries)
	if err := plan.FindExtremes(reply, s.read); err != nil {
		t.Fatal(err)
	}
	return plan, plan.Report(reply)
}

func TestMinAndMaxAreThoseOfSingleReadings(t *testing.T) {
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 0))
		name := []string{"sql.service.latency-p99", "sys.rss", "sys.uptime", "sql.query.count"}[seed%4]
		span := []time.Duration{15 * time.Minute, time.Hour, 5 * time.Hour, 26 * time.Hour}[random.IntN(4)]
		if seed < 4 { // several requests
			span = 7 * 24 * time.Hour
		}
		s := newStore(random, 1+random.IntN(3), span, strings.HasSuffix(name, ".count"))
		if last := len(s.readings[0]) - 2; seed%3 == 0 { // in the sample that is not over
			s.readings[0][last] += 5e6
			s.readings[0][last+1] += 4e6
		}
		plan, report := s.report(t, name, span)
		w := plan.Window
		readings, _ := s.read(metrics.Window{StartMS: w.StartMS / w.SampleMS * w.SampleMS, EndMS: w.EndMS, SampleMS: readingMS}, plan.Queries)
		got, want := report.Results[0].Summary, metrics.Summarize(readings[0].Points)
		if got.Min != want.Min || got.Max != want.Max || got.MaxAt > want.MaxAt || strings.Contains(report.Notice, "spike") {
			t.Errorf("seed %d, %s of %d nodes over %s: got %+v, want %+v. %s", seed, name, len(s.readings), span, got, want, report.Notice)
		}
	}
}

func TestAPeakOutlivesItsReadingOrIsDoubted(t *testing.T) {
	const span, peak = 12 * 24 * time.Hour, 1e9
	for _, c := range []struct {
		name               string
		nodes              int
		hasPeak, isDoubted bool
	}{{"sys.rss", 1, true, false}, {"sql.service.latency-p99", 2, true, true}, {"sys.rss", 2, false, true}} {
		s := newStore(rand.New(rand.NewPCG(1, 0)), c.nodes, span, false)
		s.readings[0][len(s.readings[0])-11*24*360] = peak
		_, report := s.report(t, c.name, span)
		if (report.Results[0].Summary.Max == peak) != c.hasPeak || strings.Contains(report.Notice, "may miss a spike") != c.isDoubted {
			t.Errorf("%+v: %+v. %s", c, report.Results[0].Summary, report.Notice)
		}
	}
}
