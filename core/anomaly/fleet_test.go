package anomaly

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
)

// A fleet has 58 days of hourly readings for each device, of which the last 30 are judged. NaN is NULL.
type fleet [][]float64

const hours, windowStart = 58 * 24, 28 * 24

func timeAt(hour int) time.Time { return time.Date(2026, 2, 15, hour, 0, 0, 0, time.UTC) }

func hourly(value func(hour int) float64) (values []float64) {
	for hour := range hours {
		values = append(values, value(hour))
	}
	return values
}

// loads gives devices whose noise goes from 0.3% to 5% of their load.
func loads(r *rand.Rand, devices int) (f fleet) {
	for n := range devices {
		noise := 3 + 42*float64(n%10)/9
		f = append(f, hourly(func(hour int) float64 { return 900 + 200*math.Sin(float64(hour)/24*2*math.Pi) + noise*r.NormFloat64() }))
	}
	return f
}

// weather is a factor around 1 that strays by about 8% over a few days.
func weather(r *rand.Rand) []float64 {
	var slow, pace float64
	return hourly(func(int) float64 {
		pace = 0.8*pace + 0.0035*r.NormFloat64()
		slow = 0.98*slow + pace
		return 1 + slow
	})
}

func (f fleet) scale(from, to int, factor func(hour int) float64) {
	for _, values := range f {
		for hour := from; hour < min(to, hours); hour++ {
			values[hour] *= factor(hour)
		}
	}
}

func by(factor float64) func(int) float64 { return func(int) float64 { return factor } }

// search judges the fleet as a table's, in which each device is named by its number.
func (f fleet) search() *Report {
	s := newSearch(Request{Limit: maxLimit}, []string{"kw"}, time.UTC, true, len(f))
	s.from = timeAt(windowStart).UnixMilli()
	for n, values := range f {
		d := &readings.Series{Device: &readings.Device{Name: []byte(strconv.Itoa(n))}, Columns: []readings.Column{{Values: values}}}
		for hour := range values {
			d.Times = append(d.Times, timeAt(hour).UnixNano())
		}
		if err := s.add(d); err != nil {
			panic(err)
		}
	}
	return s.finish(s.worst())
}

// entries lists each anomaly as its device and kind.
func entries(r *Report) string {
	return strings.Join(slices.Sorted(slices.Values(lists.Map(r.Anomalies, func(a Anomaly) string {
		if a.Fleet {
			return "fleet " + string(a.Kind)
		}
		return fmt.Sprintf("%s %s", a.Device, a.Kind)
	}))), "; ")
}

func accused(r *Report) (devices []string) {
	for _, a := range r.Anomalies {
		if !a.Fleet {
			devices = lists.AppendNew(devices, string(a.Device))
		}
	}
	return devices
}

// eachSeed fails if check complains of more than the allowed number of 20 seeds.
func eachSeed(t *testing.T, allowed int, check func(r *rand.Rand) (report *Report, isRight bool)) {
	t.Helper()
	var wrong []string
	for seed := range uint64(20) {
		if report, isRight := check(rand.New(rand.NewPCG(seed, 4))); !isRight {
			wrong = append(wrong, fmt.Sprintf("\nseed %d: %.200s", seed, entries(report)))
		}
	}
	if len(wrong) > allowed {
		t.Errorf("%d seeds are wrong: %s", len(wrong), lists.First(wrong, 5))
	}
}

func TestWhatTheFleetSharesIsOneEntry(t *testing.T) {
	for name, c := range map[string]struct {
		devices, length int
		// rise is the change at each share of the length.
		rise func(share float64) float64
	}{
		"a step":                 {10, hours, func(float64) float64 { return 0.15 }},
		"a small step":           {10, hours, func(float64) float64 { return 0.05 }},
		"a step on four devices": {4, hours, func(float64) float64 { return 0.15 }},
		"a step on many cohorts": {75, hours, func(float64) float64 { return -0.15 }},
		"three days":             {10, 72, func(float64) float64 { return 0.2 }},
		"a ramp":                 {10, 500, func(share float64) float64 { return 0.25 * share }},
		"a heat wave":            {10, 144, func(share float64) float64 { return 0.3 * math.Sin(share*math.Pi) }},
		"two hours":              {10, 2, func(float64) float64 { return -0.2 }},
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 0, func(r *rand.Rand) (*Report, bool) {
				f, from := loads(r, c.devices), windowStart+220+r.IntN(200)
				f.scale(from, from+c.length, func(hour int) float64 { return 1 + c.rise(float64(hour-from)/float64(c.length)) })
				report := f.search()
				return report, len(report.Anomalies) == 1 && report.Anomalies[0].Fleet && report.Anomalies[0].Devices >= c.devices*8/10
			})
		})
	}
}

func TestADevicesOwnFaultShowsWithinTheFleets(t *testing.T) {
	eachSeed(t, 0, func(r *rand.Rand) (*Report, bool) {
		f, from, odd := loads(r, 10), windowStart+100+r.IntN(200), r.IntN(10)
		f.scale(from, hours, by(1.15))
		f[odd][from+r.IntN(200)] *= 2
		report := f.search()
		return report, entries(report) == fmt.Sprintf("%d spike; fleet level_shift", odd)
	})
}

func TestTheWeatherIsNoDevicesFault(t *testing.T) {
	eachSeed(t, 0, func(r *rand.Rand) (*Report, bool) {
		f, factors := loads(r, 10), weather(r)
		for n := range f {
			response := 0.7 + 0.6*r.Float64()
			f[n:n+1].scale(0, hours, func(hour int) float64 { return 1 + response*(factors[hour]-1) })
		}
		report := f.search()
		return report, accused(report) == nil
	})
}

func TestPeersShowAFaultThatTheWeatherHides(t *testing.T) {
	eachSeed(t, 1, func(r *rand.Rand) (*Report, bool) {
		f, factors, from, odd := loads(r, 10), weather(r), windowStart+100+r.IntN(400), r.IntN(4)
		f.scale(0, hours, func(hour int) float64 { return factors[hour] })
		f[odd:odd+1].scale(from, hours, by(0.9))
		report := f.search()
		return report, slices.Equal(accused(report), []string{strconv.Itoa(odd)})
	})
}

// panels share their clouds, and days that lengthen.
func panels(r *rand.Rand, devices int) (f fleet) {
	clouds := hourly(func(int) float64 { return 0.3 + 0.7*r.Float64() })
	for range devices {
		size := 3 + 5*r.Float64()
		f = append(f, hourly(func(hour int) float64 {
			height := -0.2 + 0.25*float64(hour)/hours - 0.65*math.Cos(float64(hour)/24*2*math.Pi)
			return size * max(height, 0) * clouds[hour/24] * (1 + 0.02*r.NormFloat64())
		}))
	}
	return f
}

func TestAPanelIsJudgedByThoseUnderTheSameClouds(t *testing.T) {
	eachSeed(t, 0, func(r *rand.Rand) (*Report, bool) {
		report := panels(r, 8).search()
		return report, accused(report) == nil
	})
	eachSeed(t, 2, func(r *rand.Rand) (*Report, bool) {
		f := panels(r, 8)
		f[3:4].scale(windowStart+24*(10+r.IntN(15)), hours, by(0.5))
		report := f.search()
		return report, slices.Equal(accused(report), []string{"3"})
	})
}

func TestAnImpossibleValueIsListedOnceWithHowOften(t *testing.T) {
	eachSeed(t, 0, func(r *rand.Rand) (*Report, bool) {
		f, odd, times := loads(r, 6), r.IntN(6), 0
		code, every := []float64{-9999, 94000, 65535, -1e30}[r.IntN(4)], 20+r.IntN(320)
		for hour := r.IntN(every); hour < hours; hour += every {
			if f[odd][hour] = code; hour > windowStart {
				times++
			}
		}
		report := f.search()
		return report, len(report.Anomalies) == 1 && accused(report)[0] == strconv.Itoa(odd) && report.Anomalies[0].Value == code && report.Anomalies[0].Occurrences == times
	})
}

func TestDeadAndNullDevicesAreNamed(t *testing.T) {
	eachSeed(t, 0, func(r *rand.Rand) (*Report, bool) {
		f, order, nullFrom := loads(r, 10), r.Perm(10), hours-24*(1+r.IntN(20))
		f[order[0]:][:1].scale([]int{0, 40}[r.IntN(2)], hours, by(0))
		f[order[1]:][:1].scale(nullFrom, hours, by(math.NaN()))
		report := f.search()
		isNull := fmt.Sprintf("%s", report.NullSeries) == fmt.Sprintf("[{%d kw %s}]", order[1], timeAt(nullFrom).Format(time.RFC3339))
		return report, entries(report) == fmt.Sprintf("%d dead", order[0]) && isNull
	})
}

func TestAWholeCohortOfDeadNeighboursIsNamed(t *testing.T) {
	f := loads(rand.New(rand.NewPCG(1, 4)), 3*cohortDevices)
	f[:cohortDevices].scale(0, hours, by(0))
	if report := f.search(); report.Kinds["dead"] != cohortDevices || report.AnomalyCount != cohortDevices {
		t.Errorf("got %v, want %d dead", report.Kinds, cohortDevices)
	}
}

func TestASettingIsNotDead(t *testing.T) {
	f := loads(rand.New(rand.NewPCG(1, 4)), 10)
	f[:8].scale(0, hours, by(0))
	if report := f.search(); report.AnomalyCount > 0 || !strings.Contains(report.Notice, "kw holds one value on 8 of 10 devices") {
		t.Errorf("got %s, with the notice %q", entries(report), report.Notice)
	}
}

func TestACounterThatEndsAtZeroIsNotSaidToCountOn(t *testing.T) {
	counter := make([]float64, hours)
	for hour := range hours - 3 {
		counter[hour] = float64(40_000 + 10*hour + hour%3)
	}
	if got := (fleet{counter}).search().Anomalies; len(got) != 1 || !strings.Contains(got[0].Summary, "reset or has dropped out") {
		t.Errorf("got %+v", got)
	}
}
