package forecast

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"kwdb-mcp-server/core/readings"
)

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

type signal func(time.Time) float64

// office is busy from 8 to 18 on working days, by the time's own clock.
func office(t time.Time) float64 {
	if t.Weekday() != time.Saturday && t.Weekday() != time.Sunday && t.Hour() >= 8 && t.Hour() < 18 {
		return 100
	}
	return 20
}

// sun keeps to UTC, whatever the clocks do.
func sun(t time.Time) float64 {
	return max(0, 100*math.Sin(float64(t.Unix()%86400-6*3600)*math.Pi/43200))
}

func noisy(s signal, share float64, seed uint64) signal {
	random := rand.New(rand.NewPCG(seed, 1))
	return func(t time.Time) float64 { return s(t) * (1 + share*random.NormFloat64()) }
}

func sampled(s signal, from, to time.Time, step time.Duration) *readings.Series {
	series := &readings.Series{Device: &readings.Device{Name: json.RawMessage("{}")}, Columns: make([]readings.Column, 1)}
	for at := from.In(to.Location()); at.Before(to); at = at.Add(step) {
		series.Times, series.Columns[0].Values = append(series.Times, at.UnixNano()), append(series.Columns[0].Values, s(at))
	}
	return series
}

// reportOf sums the devices if there are several.
func reportOf(t testing.TB, r Request, end time.Time, devices ...*readings.Series) *Report {
	t.Helper()
	plan, err := NewPlan(r)
	if err != nil {
		t.Fatal(err)
	}
	input := Input{Columns: []string{"v"}, Begin: end.Add(-plan.History()), End: end, Zoned: true}
	for _, d := range devices {
		input.Members = append(input.Members, d.Device)
	}
	input.IsSummed = len(devices) > 1
	run := plan.Start(input)
	for _, d := range devices {
		if err := run.Add(d); err != nil {
			t.Fatal(err)
		}
	}
	report, err := run.Report()
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func forecastOf(t testing.TB, r Request, end time.Time, devices ...*readings.Series) Forecast {
	t.Helper()
	report := reportOf(t, r, end, devices...)
	if len(report.Forecasts) != 1 {
		t.Fatalf("no forecast: %+v", report)
	}
	return report.Forecasts[0]
}

func checkFollows(t *testing.T, f Forecast, want signal, start time.Time, step time.Duration, tolerance float64) {
	t.Helper()
	if f.Start != start.Format(time.RFC3339) {
		t.Fatalf("it starts at %s, and not at %s", f.Start, start)
	}
	for i, value := range f.Values {
		if at := start.Add(time.Duration(i) * step); math.Abs(value-want(at)) > tolerance {
			t.Fatalf("at %s it gives %g for %g", at, value, want(at))
		}
	}
}

func berlin(t *testing.T) *time.Location {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestTheWeekIsLearnedAtAnyStep(t *testing.T) {
	friday := monday.Add(4*week + 4*day)
	for _, step := range []time.Duration{15 * time.Minute, time.Hour, 2 * time.Hour} {
		f := forecastOf(t, Request{Horizon: "2d"}, friday, sampled(noisy(office, 0.02, 1), monday, friday, step))
		checkFollows(t, f, office, friday, step, 8)
		if len(f.Values) != int(2*day/step) || f.MeanError > f.YesterdayError/3 || f.Caution != "" {
			t.Errorf("steps of %s: %+v", step, f)
		}
	}
}

func TestATrendGoesOn(t *testing.T) {
	end := monday.Add(8 * week)
	growing := func(at time.Time) float64 { return office(at.Add(9*time.Hour)) + 3*at.Sub(monday).Hours()/24 }
	for step, horizon := range map[time.Duration]string{time.Hour: "7d", day: "28d"} {
		f := forecastOf(t, Request{Horizon: horizon}, end, sampled(noisy(growing, 0.005, 1), monday, end, step))
		checkFollows(t, f, growing, end, step, 5)
		if f.Glitches > 0 {
			t.Errorf("%d glitches in steps of %s", f.Glitches, step)
		}
	}
}

func TestTheStepSuitsTheReadingsAndTheHorizon(t *testing.T) {
	for _, c := range []struct{ spacing, horizon, want time.Duration }{
		{time.Second, time.Hour, time.Minute}, {time.Second, day, 15 * time.Minute}, {10 * time.Minute, day, 10 * time.Minute},
		{10 * time.Minute, 2 * day, 15 * time.Minute}, {61 * time.Minute, week, time.Hour}, {time.Hour, 30 * day, day}, {day, 365 * day, week},
	} {
		if got := (Plan{horizon: c.horizon}).stepFor(c.spacing); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestPeopleFollowAClockChangeAndTheSunDoesNot(t *testing.T) {
	zone := berlin(t)
	for _, change := range []time.Time{time.Date(2026, 3, 29, 0, 0, 0, 0, zone), time.Date(2026, 10, 25, 0, 0, 0, 0, zone)} {
		for _, days := range []int{-1, 2, 4} {
			end := change.AddDate(0, 0, days)
			f := forecastOf(t, Request{Horizon: "3d"}, end, sampled(noisy(office, 0.01, 1), end.Add(-5*week), end, time.Hour))
			checkFollows(t, f, office, end, time.Hour, 5)
			if days > 0 {
				f = forecastOf(t, Request{Horizon: "3d"}, end, sampled(noisy(sun, 0.01, 1), end.Add(-5*week), end, time.Hour))
				checkFollows(t, f, sun, end, time.Hour, 5)
			}
		}
	}
}

func TestACountersDayCanHave23Hours(t *testing.T) {
	end := time.Date(2026, 3, 28, 0, 0, 0, 0, berlin(t))
	meter := func(at time.Time) float64 { return 5000 + at.Sub(end).Hours() }
	f := forecastOf(t, Request{Horizon: "3d", Every: "1d"}, end, sampled(meter, end.Add(-4*week), end.Add(time.Second), time.Hour))
	if !f.Counter || !slices.Equal(f.Values, []float64{24, 23, 24}) {
		t.Errorf("got %+v", f)
	}
}

func TestGlitchesAndGapsDoNotReachTheForecast(t *testing.T) {
	end := monday.Add(4*week + 2*day)
	series := sampled(noisy(office, 0.01, 1), monday, end, time.Hour)
	values := series.Columns[0].Values
	last := len(values) - 1
	values[last], values[last-14], values[last-15], values[last-160] = 2000, 1e4, 1e4, -9999
	for i := last - 150; i < last-100; i++ {
		values[i] = math.NaN()
	}
	f := forecastOf(t, Request{Horizon: "2d"}, end, series)
	checkFollows(t, f, office, end, time.Hour, 5)
	if f.Glitches != 4 {
		t.Errorf("%d glitches", f.Glitches)
	}
}

func TestAGlitchInAQuietHourIsFound(t *testing.T) {
	end := monday.Add(4*week + 3*time.Hour)
	series := sampled(noisy(func(at time.Time) float64 { return 1 + 3*sun(at) }, 0.2, 1), monday, end, time.Hour)
	values := series.Columns[0].Values
	values[len(values)-1] *= 100
	if f := forecastOf(t, Request{Horizon: "1h"}, end, series); f.Glitches != 1 || f.Values[0] > 10 {
		t.Errorf("got %+v", f)
	}
}

func TestAWeeklyPeakAndANewLevelAreNoGlitches(t *testing.T) {
	end := monday.Add(6 * week)
	for name, s := range map[string]signal{
		"peak": func(at time.Time) float64 {
			if at.Weekday() == time.Monday && at.Hour() == 3 {
				return 500
			}
			return 100
		},
		"level": func(at time.Time) float64 {
			if end.Sub(at) < 10*day {
				return 500
			}
			return 100
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := forecastOf(t, Request{Horizon: "1d"}, end, sampled(noisy(s, 0.01, 1), monday, end, time.Hour))
			checkFollows(t, f, s, end, time.Hour, 30)
		})
	}
}

func TestNoValueHasASignThatTheHistoryLacks(t *testing.T) {
	end := monday.Add(3 * week)
	for _, sign := range []float64{1, -1} {
		emptying := func(at time.Time) float64 { return sign * (end.Sub(at).Hours() + 10 + 5*math.Sin(float64(at.Hour()))) }
		f := forecastOf(t, Request{Horizon: "3d"}, end, sampled(emptying, monday, end, time.Hour))
		if slices.ContainsFunc(slices.Concat(f.Values, f.Low, f.High), func(v float64) bool { return sign*v < 0 }) || math.Abs(f.Values[71]) > 1 {
			t.Errorf("got %+v", f)
		}
	}
}

func TestTheBandHoldsItsShare(t *testing.T) {
	end := monday.Add(4 * week)
	for _, level := range []float64{50, 80, 95} {
		inside := 0.0
		const devices, hours = 20, 24
		for seed := range uint64(devices) {
			s := noisy(func(at time.Time) float64 { return 50 + sun(at) }, 0.1, seed)
			f := forecastOf(t, Request{Horizon: "1d", Level: level}, end, sampled(s, monday, end, time.Hour))
			for i, actual := range sampled(s, end, end.Add(day), time.Hour).Columns[0].Values {
				if f.Low[i] <= actual && actual <= f.High[i] {
					inside += 100.0 / devices / hours
				}
			}
		}
		if math.Abs(inside-level) > 7 {
			t.Errorf("the %g%% band holds %.1f%%", level, inside)
		}
	}
}

func TestAThinHistoryIsOwnedUpTo(t *testing.T) {
	for hours, want := range map[int]string{5: "too little to go on", 20: "the day's shape", 60: "tested only", 200: "the week's shape"} {
		end := monday.Add(time.Duration(hours) * time.Hour)
		report := reportOf(t, Request{Horizon: "2d"}, end, sampled(noisy(sun, 0.05, 1), monday, end, time.Hour))
		if got := fmt.Sprint(report.Forecasts, report.NotForecast); !strings.Contains(got, want) {
			t.Errorf("%d hours: %s", hours, got)
		}
	}
}

func TestASumIsOfTheDevicesThatStillReport(t *testing.T) {
	end := monday.Add(5 * week)
	meter := func(rate float64) signal {
		return func(at time.Time) float64 { return 40_000 + rate*at.Sub(monday).Hours() }
	}
	closed := end.Add(time.Second)
	idle, steady := sampled(meter(0), monday, closed, time.Hour), sampled(meter(1), monday, closed, time.Hour)
	late, lagging := sampled(meter(10), end.Add(-2*day), closed, time.Hour), sampled(meter(100), monday, end.Add(-5*time.Hour), time.Hour)
	stopped := sampled(meter(1000), monday, end.Add(-2*day), time.Hour)
	f := forecastOf(t, Request{Horizon: "1d"}, end, idle, steady, late, lagging, stopped)
	checkFollows(t, f, func(time.Time) float64 { return 111 }, end, time.Hour, 0.01)
	if f.DeviceCount != 4 || f.LeftOut.Count != 1 || f.MeanError > 0.01 {
		t.Errorf("got %+v", f)
	}
}

func TestAPartOfAFleetIsNoSum(t *testing.T) {
	end := monday.Add(week)
	read, unread := sampled(office, monday, end, time.Hour), &readings.Device{}
	run := Plan{horizon: day, level: 80}.Start(Input{Columns: []string{"v"}, Begin: monday, End: end,
		Members: []*readings.Device{read.Device, unread}, IsSummed: true})
	if err := run.Add(read); err != nil {
		t.Fatal(err)
	}
	if report, err := run.Report(); err != nil || len(report.Forecasts) > 0 || !strings.Contains(report.PartialSums[0].Caution, "1 of its 2 devices") {
		t.Errorf("got %+v, %v", report, err)
	}
}

// Whatever the history is, the answer is finite, and its band holds its values.
func FuzzForecast(f *testing.F) {
	for seed := range uint64(300) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 1))
		step := []time.Duration{time.Minute, 20 * time.Minute, time.Hour, 6 * time.Hour, 12 * time.Hour, day, week}[random.IntN(7)]
		end := time.Date(2026, time.Month(3+7*random.IntN(2)), 24, random.IntN(200), random.IntN(2)*random.IntN(60), 0, 0, berlin(t))
		scale, missing, total := math.Pow10(random.IntN(5)*60-140), random.Float64()*float64(random.IntN(2)), 0.0
		shape := []signal{office, sun, func(time.Time) float64 { return 0 }, func(time.Time) float64 { return 1 / random.NormFloat64() },
			func(time.Time) float64 { total += random.Float64() - 0.02; return total }}[random.IntN(5)]
		var devices []*readings.Series
		for range 1 + random.IntN(2) {
			devices = append(devices, sampled(func(at time.Time) float64 {
				if random.Float64() < missing {
					return math.NaN()
				}
				return scale * shape(at)
			}, end.Add(-time.Duration(1+random.IntN(1+random.IntN(400)))*step), end, step))
		}
		report := reportOf(t, Request{Horizon: (time.Duration(1+random.IntN(100)) * step).String(), Chart: true}, end, devices...)
		if _, err := json.Marshal(report); err != nil {
			t.Fatal(err)
		}
		for _, f := range report.Forecasts {
			for i, value := range f.Values {
				if f.Low[i] > value || value > f.High[i] {
					t.Fatalf("%g is outside %g to %g", value, f.Low[i], f.High[i])
				}
			}
		}
	})
}

// BenchmarkSum adds up 1,000 devices of 500 hours each.
func BenchmarkSum(b *testing.B) {
	end := monday.Add(500 * time.Hour)
	var devices []*readings.Series
	for seed := range uint64(1000) {
		devices = append(devices, sampled(noisy(office, 0.05, seed), monday, end, time.Hour))
	}
	for b.Loop() {
		forecastOf(b, Request{Horizon: "2d"}, end, devices...)
	}
}

// BenchmarkDevice forecasts one device of 500 hours.
func BenchmarkDevice(b *testing.B) {
	end := monday.Add(500 * time.Hour)
	device := sampled(noisy(office, 0.05, 1), monday, end, time.Hour)
	for b.Loop() {
		forecastOf(b, Request{Horizon: "2d"}, end, device)
	}
}
