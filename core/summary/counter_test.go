package summary

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kwdb-mcp-server/core/readings"
)

// habits give the use in one step, as a share of the meter's size, at an hour of the day.
var habits = map[string]func(random *rand.Rand, hour float64) float64{
	"steady": func(random *rand.Rand, _ float64) float64 { return 0.5 + random.Float64() },
	"solar": func(random *rand.Rand, hour float64) float64 {
		return max(0, math.Sin((hour-6)*math.Pi/12)) * random.Float64()
	},
	"taps": func(random *rand.Rand, _ float64) float64 { return max(0, random.ExpFloat64()-2) },
	"charger": func(_ *rand.Rand, hour float64) float64 {
		if hour >= 18 && hour < 19 {
			return 5
		}
		return 0.01
	},
}

// faultyMeter gives two weeks of uneven readings and their true use. Faults may follow one another closely. A reset
// and a rollover are each seen at once, since no one could tell what a register did while it was not read.
func faultyMeter(random *rand.Rand, habit func(*rand.Rand, float64) float64) (s *readings.Series, used float64) {
	step := []time.Duration{5 * time.Minute, 15 * time.Minute, time.Hour}[random.IntN(3)]
	steps, size, full := int(14*24*time.Hour/step), math.Pow(10, 2*random.Float64()-1), []float64{1e5, 1e6}[random.IntN(2)]
	register, isFalseUntil, falseValue := full*(0.1+0.5*random.Float64()), 0, 0.0
	if random.IntN(3) == 0 {
		register = full - 20*size
	}
	s = &readings.Series{Columns: make([]readings.Column, 1)}
	for i := range steps + 1 {
		at := time.Duration(i)*step + time.Duration(random.IntN(20))*time.Second
		if use := math.Round(100*size*habit(random, math.Mod(at.Hours(), 24))) / 100; i > 0 {
			used, register = used+use, math.Mod(register+use, full)
		}
		isTelling := i > isFalseUntil && i > 2 && i < steps-20 && register > 200*size && register < 0.7*full
		switch fault := random.IntN(steps / 2); {
		case !isTelling:
		case fault == 0:
			used, register = used-(register-s.Columns[0].Values[i-1]), 0
		case fault < 6:
			isFalseUntil, falseValue = i+1+random.IntN(12), []float64{0, 0, -1, math.NaN(), math.MaxUint32}[fault-1]
		}
		shown := register
		if i < isFalseUntil {
			shown = falseValue
		}
		s.Times, s.Columns[0].Values = append(s.Times, int64(at)), append(s.Columns[0].Values, shown)
	}
	return s, used
}

func TestMetersOfEveryHabitGetTheirUseBack(t *testing.T) {
	for name, habit := range habits {
		for seed := range uint64(300) {
			s, used := faultyMeter(rand.New(rand.NewPCG(seed, 1)), habit)
			d := planOf(t, 15*24*3600).NewDevice()
			d.Add(s)
			_, totals := RunningTotal(knownOf(s))
			if got := *slices.Collect(d.Rows())[0].Value; math.Abs(got-used) > 1e-3 || math.Abs(totals[len(totals)-1]-used) > 1e-3 {
				t.Errorf("%s, seed %d: got %v and a running total of %v, want %.2f; it met %v", name, seed, got, totals[len(totals)-1], used, d.Events.Counts)
			}
		}
	}
}

func knownOf(s *readings.Series) (times []int64, values []float64) {
	for i, value := range s.Columns[0].Values {
		if !math.IsNaN(value) {
			times, values = append(times, s.Times[i]), append(values, value)
		}
	}
	return times, values
}
