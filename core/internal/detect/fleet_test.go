package detect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const perDay = 96

// meter is five weeks of 15-minute readings, with a daily and a weekly shape of one of four sorts.
type meter struct {
	r *rand.Rand
	Series
	// usual is each reading without its noise.
	usual []float64
	noise float64
}

func newMeter(seed uint64, days int) *meter {
	r := rand.New(rand.NewPCG(seed, 1))
	m := &meter{r: r, noise: 0.02 + 0.05*r.Float64()}
	size, peak, weekend := math.Exp(4*r.Float64()), 8+12*r.Float64(), 0.5+0.8*r.Float64()
	start := time.Date(2026, 3, 2+int(seed%7), 0, 0, 0, 0, time.UTC)
	for i := range days * perDay {
		at := start.Add(time.Duration(i) * 15 * time.Minute)
		hour, isWeekend := float64(i%perDay)/4, at.Weekday()%6 == 0
		level := 1 + 0.4*math.Cos((hour-peak)/24*2*math.Pi)
		switch seed % 4 {
		case 0: // a home
			level = 0.6 + 0.6*math.Exp(-(hour-7.5)*(hour-7.5)/3) + math.Exp(-(hour-19)*(hour-19)/6)
		case 1: // an office
			if level = 0.6; !isWeekend && hour >= 8 && hour < 18 {
				level = 1.5
			}
		case 2: // each day of the week is different
			level *= 1 + 0.12*math.Sin(float64(i)/perDay/7*2*math.Pi)
		}
		if isWeekend && seed%4 != 1 && seed%4 != 2 {
			level *= weekend
		}
		m.Times, m.usual = append(m.Times, at.UnixMilli()), append(m.usual, size*level)
		deviation := size * m.noise
		if seed%8 < 4 {
			deviation *= level
		}
		m.Values = append(m.Values, math.Round((size*level+deviation*r.NormFloat64())*1000)/1000)
	}
	return m
}

func (m *meter) change(from, to int, changed func(i int) float64) (int, int) {
	to = min(to, len(m.Values))
	for i := from; i < to; i++ {
		m.Values[i] = changed(i)
	}
	return from, to
}

func (m *meter) accumulate() {
	total := 1000.0
	for i, v := range m.Values {
		total += v / 4
		m.Values[i] = total
	}
}

func (m *meter) between(low, high float64) float64 { return low + (high-low)*m.r.Float64() }

// faults are planted at a point that has at least four days after it.
var faults = []struct {
	name  string
	kind  Kind
	plant func(m *meter, at int) (from, to int)
}{
	{"one high reading", Spike, func(m *meter, at int) (int, int) {
		return m.change(at, at+1, func(i int) float64 { return m.Values[i] * m.between(3, 6) })
	}},
	{"an hour high", Spike, func(m *meter, at int) (int, int) {
		return m.change(at, at+4, func(i int) float64 { return m.Values[i] * 2.5 })
	}},
	{"an hour of nothing", Dip, func(m *meter, at int) (int, int) {
		at += 50 - at%perDay
		return m.change(at, at+4, func(int) float64 { return 0 })
	}},
	{"stuck for hours", Stuck, func(m *meter, at int) (int, int) {
		return m.change(at, at+16+m.r.IntN(100), func(int) float64 { return m.Values[at] })
	}},
	{"stuck for good", Stuck, func(m *meter, at int) (int, int) {
		return m.change(at, math.MaxInt, func(int) float64 { return m.Values[at] })
	}},
	{"scaled for good", LevelShift, func(m *meter, at int) (int, int) {
		factor := []float64{0.5, 0.7, 1.3, 1.5, 2}[m.r.IntN(5)]
		return m.change(at, math.MaxInt, func(i int) float64 { return m.Values[i] * factor })
	}},
	{"raised for two days", LevelShift, func(m *meter, at int) (int, int) {
		return m.change(at, at+2*perDay, func(i int) float64 { return m.Values[i] + m.usual[40]/2 })
	}},
	{"drifting by a factor", Drift, func(m *meter, at int) (int, int) {
		rise := []float64{-0.4, 0.4, 0.6, 1}[m.r.IntN(4)] / float64(len(m.Values)-at)
		return m.change(at, math.MaxInt, func(i int) float64 { return m.Values[i] * (1 + rise*float64(i-at)) })
	}},
	{"drifting by an amount", Drift, func(m *meter, at int) (int, int) {
		rise := m.usual[40] * 0.6 / float64(len(m.Values)-at)
		return m.change(at, math.MaxInt, func(i int) float64 { return m.Values[i] + rise*float64(i-at) })
	}},
	{"day and night swapped", Pattern, func(m *meter, at int) (int, int) {
		at -= at % perDay
		return m.change(at, math.MaxInt, func(i int) float64 { return m.Values[i] - m.usual[i] + m.usual[i-i%perDay+(i+perDay/2)%perDay] })
	}},
	{"a flat day or three", Pattern, func(m *meter, at int) (int, int) {
		at -= at % perDay
		return m.change(at, at+3*perDay, func(i int) float64 {
			return m.Values[i] - m.usual[i] + newSums(m.usual[i-i%perDay:][:perDay]).mean(0, perDay)
		})
	}},
	{"noisier", Pattern, func(m *meter, at int) (int, int) {
		factor := m.between(4, 8)
		return m.change(at, at+(1+m.r.IntN(6))*perDay, func(i int) float64 { return m.usual[i] + factor*(m.Values[i]-m.usual[i]) })
	}},
	{"a counter starts again", CounterReset, func(m *meter, at int) (int, int) {
		m.accumulate()
		before := m.Values[at-1]
		m.change(at, math.MaxInt, func(i int) float64 { return m.Values[i] - before })
		return at, at + 1
	}},
	{"a counter stands still", Stuck, func(m *meter, at int) (int, int) {
		from, to := m.change(at, at+perDay, func(int) float64 { return 0 })
		m.accumulate()
		return from, to
	}},
	{"a counter leaps", Spike, func(m *meter, at int) (int, int) {
		m.Values[at] *= 5
		m.accumulate()
		return at, at + 1
	}},
}

func judged(t testing.TB, s Series) []Event {
	t.Helper()
	j, err := Judge(s, Options{AmongMany: true})
	if err != nil {
		t.Fatal(err)
	}
	return j.Events
}

func TestEachPlantedFaultIsOneEventOfItsKind(t *testing.T) {
	for _, fault := range faults {
		var wrong []string
		for seed := range uint64(100) {
			days := []int{35, 28, 35}[seed%3]
			m := newMeter(seed, days)
			from, to := fault.plant(m, (days-7)*perDay+m.r.IntN(3*perDay))
			events := judged(t, m.Series)
			if len(events) != 1 || events[0].Kind != fault.kind || events[0].At < from-2 || events[0].At > to+2 {
				wrong = append(wrong, fmt.Sprintf("\nseed %d, planted %d to %d: %.1f", seed, from, to, brief(events)))
			}
		}
		if wrong != nil {
			t.Errorf("%s: %d wrong %s", fault.name, len(wrong), wrong[:min(len(wrong), 4)])
		}
	}
}

type brief []Event

func (b brief) Format(f fmt.State, _ rune) {
	for _, e := range b {
		fmt.Fprintf(f, "%s %d-%d at %d (%.1f); ", e.Kind, e.Start, e.End, e.At, e.Score)
	}
}

func TestSoundMetersAreNotAccused(t *testing.T) {
	const meters = 1200
	accused := 0
	for seed := range uint64(meters) {
		m := newMeter(seed, []int{35, 28, 21, 14, 7}[seed%5])
		if seed%3 == 0 {
			m.accumulate()
		}
		if events := judged(t, m.Series); len(events) > 0 {
			if accused++; accused < 12 {
				t.Logf("seed %d, %d days: %v", seed, len(m.Values)/perDay, brief(events))
			}
		}
	}
	if accused > meters/200 {
		t.Errorf("%d of %d are accused", accused, meters)
	}
}

// habits are series that look odd to a simple method, and are not.
var habits = map[string]func(r *rand.Rand, values []float64){
	"constant": func(_ *rand.Rand, values []float64) { copy(values, slices.Repeat([]float64{230}, len(values))) },
	"flickering in its last digit": func(r *rand.Rand, values []float64) {
		for i := range values {
			values[i] = 50 + math.Round(r.NormFloat64()*0.25)/100
		}
	},
	"a pump that runs a few times a day": func(r *rand.Rand, values []float64) { addBursts(r, values, 4) },
	"a pump that runs on some days":      func(r *rand.Rand, values []float64) { addBursts(r, values, 0.5) },
	"a count of rare events": func(r *rand.Rand, values []float64) {
		for i := range values {
			for r.Float64() < 0.2 {
				values[i]++
			}
		}
	},
	"a solar panel under clouds": func(r *rand.Rand, values []float64) {
		sun := 1.0
		for i := range values {
			if i%perDay == 0 {
				sun = 0.4 + 0.6*r.Float64()
			}
			values[i] = max(-math.Cos(float64(i%perDay)/perDay*2*math.Pi), 0) * sun * (1 + 0.05*r.NormFloat64())
		}
	},
	"a temperature that follows the weather": func(r *rand.Rand, values []float64) {
		weather := 0.0
		for i := range values {
			weather = 0.995*weather + 0.2*r.NormFloat64()
			values[i] = 15 + weather + 4*math.Sin(float64(i%perDay)/perDay*2*math.Pi) + 0.2*r.NormFloat64()
		}
	},
	"a total that starts again each day": func(r *rand.Rand, values []float64) {
		for i := range values {
			if values[i] = 1 + 0.1*r.NormFloat64(); i%perDay > 0 {
				values[i] += values[i-1]
			}
		}
	},
}

func addBursts(r *rand.Rand, values []float64, burstsADay float64) {
	for i := 0; i < len(values); i++ {
		if values[i] = 0.2 + 0.02*r.NormFloat64(); r.Float64() < burstsADay/perDay {
			size, end := 8+4*r.Float64(), min(i+1+r.IntN(4), len(values))
			for ; i < end; i++ {
				values[i] = size + 0.2*r.NormFloat64()
			}
			i--
		}
	}
}

func TestHabitsAreSeldomAccused(t *testing.T) {
	const series = 100
	for name, fill := range habits {
		accused, example := 0, []Event(nil)
		for seed := range uint64(series) {
			m := newMeter(seed, 35)
			clear(m.Values)
			fill(m.r, m.Values)
			lastWeek := slices.DeleteFunc(judged(t, m.Series), func(e Event) bool { return e.At < 28*perDay })
			if len(lastWeek) > 0 {
				accused, example = accused+1, lastWeek
			}
		}
		// Random habits now and then give a week that really is unlike the four before it.
		if accused > series*6/100 {
			t.Errorf("%s: %d of %d are accused, as of %v", name, accused, series, brief(example))
		}
	}
}

func BenchmarkJudge(b *testing.B) {
	m := newMeter(3, 28)
	for b.Loop() {
		judged(b, m.Series)
	}
}

// BenchmarkCohort judges 32 series of three weeks of hourly readings, alone and then as peers.
func BenchmarkCohort(b *testing.B) {
	r, fleet := rand.New(rand.NewPCG(1, 1)), make([]*Judgement, 32)
	var all []Series
	for range fleet {
		s := load(r, 10)
		all = append(all, Series{Times: s.Times[:500], Values: s.Values[:500]})
	}
	for b.Loop() {
		for n, s := range all {
			j, _ := Judge(s, Options{AmongMany: true})
			fleet[n] = &j
		}
		CompareWithPeers(fleet)
	}
}
