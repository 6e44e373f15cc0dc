package detect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"kwdb-mcp-server/core/internal/lists"
)

// The series of these tests are 58 days of hourly readings, of which the last 30 are the window.
const hours, windowStart = 58 * 24, 28 * 24

var february = time.Date(2026, 2, 15, 0, 0, 0, 0, time.UTC)

func hourly(start time.Time, value func(hour int) float64) (s Series) {
	for hour := range hours {
		s.Times, s.Values = append(s.Times, start.Add(time.Duration(hour)*time.Hour).UnixMilli()), append(s.Values, value(hour))
	}
	return s
}

func dailyWave(hour int) float64 { return 900 + 200*math.Sin(float64(hour)/24*2*math.Pi) }

func load(r *rand.Rand, noise float64) Series {
	return hourly(february, func(hour int) float64 { return dailyWave(hour) + noise*r.NormFloat64() })
}

// weather is a factor around 1 that strays by about 8% over a few days.
func weather(r *rand.Rand) []float64 {
	factors, slow, pace := make([]float64, hours), 0.0, 0.0
	for hour := range factors {
		pace = 0.8*pace + 0.0035*r.NormFloat64()
		slow = 0.98*slow + pace
		factors[hour] = 1 + slow
	}
	return factors
}

// sunshine is a clear sky's, at a latitude in degrees.
func sunshine(start time.Time, latitude float64) Series {
	return hourly(start, func(hour int) float64 {
		day, lat := float64(start.YearDay())+float64(hour)/24, latitude*math.Pi/180
		tilt := -0.409 * math.Cos((day+10)/365*2*math.Pi)
		height := math.Sin(lat)*math.Sin(tilt) - math.Cos(lat)*math.Cos(tilt)*math.Cos(float64(hour)/24*2*math.Pi+0.2)
		return math.Round(5000*max(height, 0)) / 1000
	})
}

// eachSeed fails if check complains of more than the allowed number of 40 seeds.
func eachSeed(t *testing.T, allowed int, check func(r *rand.Rand) (events []Event, isRight bool)) {
	t.Helper()
	var wrong []string
	for seed := range uint64(40) {
		if events, isRight := check(rand.New(rand.NewPCG(seed, 2))); !isRight {
			wrong = append(wrong, fmt.Sprintf("\nseed %d: %v", seed, brief(events[:min(len(events), 6)])))
		}
	}
	if len(wrong) > allowed {
		t.Errorf("%d seeds are wrong: %s", len(wrong), wrong[:min(len(wrong), 4)])
	}
}

// aloneAndInAFleet runs a test with each of the two ways to judge.
func aloneAndInAFleet(t *testing.T, test func(t *testing.T, judge func(Series) []Event)) {
	for name, amongMany := range map[string]bool{"alone": false, "in a fleet": true} {
		t.Run(name, func(t *testing.T) {
			test(t, func(s Series) []Event {
				j, _ := Judge(s, Options{AmongMany: amongMany})
				return j.Events
			})
		})
	}
}

func isOnly(events []Event, kind Kind, from int) bool {
	return len(events) == 1 && events[0].Kind == kind && max(events[0].Start-from, from-events[0].Start) <= 2
}

func TestAnImpossibleValueIsNeverAHabit(t *testing.T) {
	aloneAndInAFleet(t, func(t *testing.T, judge func(Series) []Event) {
		flat := func(r *rand.Rand) Series { return hourly(february, func(int) float64 { return 230 + r.NormFloat64() }) }
		wave := func(r *rand.Rand) Series { return load(r, 10) }
		for name, c := range map[string]struct {
			base  func(r *rand.Rand) Series
			every int
			value func(r *rand.Rand) float64
		}{
			"94,000 four times":     {wave, 340, func(*rand.Rand) float64 { return 94000 }},
			"-9999":                 {wave, 200, func(*rand.Rand) float64 { return -9999 }},
			"-999 daily":            {wave, 24, func(*rand.Rand) float64 { return -999 }},
			"wild values":           {wave, 90, func(r *rand.Rand) float64 { return 20000 + 1e5*r.Float64() }},
			"0 on a flat line":      {flat, 60, func(*rand.Rand) float64 { return 0 }},
			"0 in a load":           {wave, 100, func(*rand.Rand) float64 { return 0 }},
			"a few times the load":  {wave, 100, func(r *rand.Rand) float64 { return 4000 + 1000*r.Float64() }},
			"6553.5 on a flat line": {flat, 50, func(*rand.Rand) float64 { return 6553.5 }},
			"-9999 on a panel":      {func(*rand.Rand) Series { return sunshine(february, 48) }, 100, func(*rand.Rand) float64 { return -9999 }},
		} {
			t.Run(name, func(t *testing.T) {
				eachSeed(t, 0, func(r *rand.Rand) ([]Event, bool) {
					s, planted := c.base(r), []int(nil)
					for at := r.IntN(c.every); at < hours; at += c.every {
						s.Values[at], planted = c.value(r), append(planted, at)
					}
					events := judge(s)
					return events, slices.EqualFunc(events, planted, func(e Event, at int) bool { return e.Impossible && e.At == at && e.Value == s.Values[at] })
				})
			})
		}
	})
}

func TestAFaultThatComesFourTimesIsNoHabit(t *testing.T) {
	aloneAndInAFleet(t, func(t *testing.T, judge func(Series) []Event) {
		eachSeed(t, 0, func(r *rand.Rand) ([]Event, bool) {
			s, planted, factor := load(r, 10), []int(nil), []float64{0, 0.5, 1.6, 3}[r.IntN(4)]
			for at := r.IntN(340); len(planted) < 4; at += 340 {
				s.Values[at], planted = factor*s.Values[at], append(planted, at)
			}
			events := judge(s)
			return events, slices.EqualFunc(events, planted, func(e Event, at int) bool { return isBrief(e) && e.At == at })
		})
	})
}

func TestAQuietSpellIsAFaultUnlessItComesEveryWeek(t *testing.T) {
	const week, spell = 7 * 24, 40
	for name, c := range map[string]struct {
		every, wanted int
	}{"once": {hours, 1}, "weekly": {week, 0}} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 1, func(r *rand.Rand) ([]Event, bool) {
				first := 2*24 + r.IntN(2*24)
				s := hourly(february, func(hour int) float64 {
					if hour >= first && (hour-first)%c.every < spell {
						return 230 + 0.02*r.NormFloat64()
					}
					return 230 + 5*r.NormFloat64()
				})
				s.Times, s.Values = s.Times[:3*week], s.Values[:3*week] // too few for any other habit to show
				events := judged(t, s)
				return events, lists.Count(events, func(e Event) bool { return e.IsQuiet }) == c.wanted
			})
		})
	}
}

// A cycle of seven hours repeats each week, so some hours of the week fit the learnt shape exactly.
func TestASmallCycleOfItsOwnIsNoAnomaly(t *testing.T) {
	for pace := 1; pace < 7; pace++ {
		s := hourly(february, func(hour int) float64 { return 20 + 5*math.Sin(float64(hour)*math.Pi/12) + float64(hour*pace%7)/20 })
		s.Times, s.Values = s.Times[:20*24], s.Values[:20*24]
		if events := judged(t, s); len(events) > 0 {
			t.Errorf("pace %d: %v", pace, brief(events))
		}
	}
}

func TestAWeeklyJobIsAHabit(t *testing.T) {
	eachSeed(t, 0, func(r *rand.Rand) ([]Event, bool) {
		s := load(r, 10)
		for at := r.IntN(7 * 24); at < hours; at += 7 * 24 {
			s.Values[at] += 600
		}
		events := judged(t, s)
		return events, len(events) == 0
	})
}

func TestQuantilesAreThoseOfTheSortedValues(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for range 2000 {
		values, distinct, fraction := make([]float64, 1+r.IntN(200)), 1+r.IntN(300), r.Float64()
		for i := range values {
			values[i] = float64(r.IntN(distinct) - 5)
		}
		sorted := slices.Sorted(slices.Values(values))
		got, want := quantileInPlace(values, fraction), sorted[int(math.Round(fraction*float64(len(values)-1)))]
		if slices.Sort(values); got != want || !slices.Equal(values, sorted) {
			t.Fatalf("quantile %v of %v: got %v, and left %v", fraction, sorted, got, values)
		}
	}
}

func TestTheSeasonsOfASolarPanelAreNoAnomaly(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, zone := range []*time.Location{time.UTC, berlin} {
		for _, latitude := range []float64{30, 52} {
			for week := 0; week < 52; week += 2 {
				start := february.AddDate(0, 0, 7*week)
				if j, _ := Judge(sunshine(start, latitude), Options{Zone: zone}); len(j.Events) > 0 {
					t.Errorf("from %s at %v° in %s: %v", start.Format(time.DateOnly), latitude, zone, brief(j.Events[:min(len(j.Events), 4)]))
				}
			}
		}
	}
}

func TestOneLowReadingShowsThroughTheWeather(t *testing.T) {
	aloneAndInAFleet(t, func(t *testing.T, judge func(Series) []Event) {
		eachSeed(t, 1, func(r *rand.Rand) ([]Event, bool) {
			s, at := load(r, 8), windowStart+r.IntN(700)
			for hour, factor := range weather(r) {
				s.Values[hour] *= factor
			}
			s.Values[at] *= 0.75
			events := judge(s)
			return events, isOnly(events, Dip, at)
		})
	})
}

func TestACounterThatComesBackHadADropout(t *testing.T) {
	aloneAndInAFleet(t, func(t *testing.T, judge func(Series) []Event) {
		eachSeed(t, 0, func(r *rand.Rand) ([]Event, bool) {
			m := newMeter(r.Uint64N(1000), 35)
			m.accumulate()
			at := 2800 + r.IntN(200)
			from, to := m.change(at, at+[]int{1, 4, 60, 200}[r.IntN(4)], func(int) float64 { return 0 })
			events := judge(m.Series)
			return events, isOnly(events, Dropout, from) && events[0].End == to-1
		})
	})
}

func TestADropoutMayComeBackALittleLower(t *testing.T) {
	m := newMeter(1, 35)
	m.accumulate()
	before := m.Values[2799]
	m.Values[2800], m.Values[2801] = 0, before-(before-m.Values[2798])/2
	judgement, err := Judge(m.Series, Options{})
	if err != nil || len(judgement.Events) == 0 || judgement.Events[0].Kind != Dropout {
		t.Errorf("got %+v, %v", judgement.Events, err)
	}
}

func TestADropThatSlowlyRecoversIsTheDrop(t *testing.T) {
	aloneAndInAFleet(t, func(t *testing.T, judge func(Series) []Event) {
		eachSeed(t, 1, func(r *rand.Rand) ([]Event, bool) {
			s, at, length, isLinear := load(r, 10), windowStart+24+r.IntN(300), float64(24*(3+r.IntN(18))), r.IntN(2) == 0
			for hour := at; hour < hours; hour++ {
				left := math.Exp(-2 * float64(hour-at) / length)
				if isLinear {
					left = max(1-float64(hour-at)/length, 0)
				}
				s.Values[hour] *= 1 - 0.15*left
			}
			events := judge(s)
			return events, isOnly(events, LevelShift, at) && events[0].Value < events[0].Expected
		})
	})
}

func TestALoadThatIsNeverNegativeIsNotExpectedToBe(t *testing.T) {
	eachSeed(t, 0, func(r *rand.Rand) ([]Event, bool) {
		clouds := weather(r)
		s := hourly(february, func(hour int) float64 { return max(dailyWave(hour)*clouds[hour]-850+10*r.NormFloat64(), 0) })
		s.Values[windowStart+24*r.IntN(29)+18] = 900
		j, _ := Judge(s, Options{})
		return j.Events, len(j.Events) > 0 && slices.Min(j.Expected) >= 0 && !slices.ContainsFunc(j.Events, func(e Event) bool { return e.Expected < 0 })
	})
}

func TestAFrozenSolarReadingIsStuck(t *testing.T) {
	aloneAndInAFleet(t, func(t *testing.T, judge func(Series) []Event) {
		eachSeed(t, 0, func(r *rand.Rand) ([]Event, bool) {
			s, at := sunshine(february, 48), windowStart+24*r.IntN(25)+10
			for hour := range s.Values {
				s.Values[hour] *= 1 + 0.03*r.NormFloat64()
			}
			for hour := range 10 + r.IntN(60) {
				s.Values[at+hour] = s.Values[at]
			}
			events := judge(s)
			return events, isOnly(events, Stuck, at)
		})
	})
}

func TestADeadBandIsNoAnomaly(t *testing.T) {
	aloneAndInAFleet(t, func(t *testing.T, judge func(Series) []Event) {
		for name, c := range map[string]struct{ wave, weather, band float64 }{
			"narrow": {1, 0, 25}, "wide": {1, 0, 120}, "in the weather": {0, 1, 30}, "with both": {0.2, 1, 50}, "seldom passed": {0, 0.1, 12},
		} {
			t.Run(name, func(t *testing.T) {
				eachSeed(t, 2, func(r *rand.Rand) ([]Event, bool) {
					factors, held := weather(r), 900.0
					events := judge(hourly(february, func(hour int) float64 {
						if v := 900 + c.wave*(dailyWave(hour)-900) + c.weather*900*(factors[hour]-1) + 2*r.NormFloat64(); math.Abs(v-held) > c.band {
							held = v
						}
						return held
					}))
					return events, len(events) == 0
				})
			})
		}
	})
}
