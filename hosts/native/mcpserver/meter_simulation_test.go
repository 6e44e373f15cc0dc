package mcpserver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/summary"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const simulatedDays = 6

// simulation is a fleet of faulty meters in Berlin, whose true use is known.
type simulation struct {
	start time.Time
	// rows are (ts, kwh, site, meter).
	rows   []string
	meters []simulatedMeter
	faults map[summary.EventKind]int
}

type simulatedMeter struct {
	used [simulatedDays]float64
	// isBlurred marks a day at whose start or end the meter gave no true reading.
	isBlurred [simulatedDays + 1]bool
}

func simulate(t *testing.T, seed uint64, meters int, firstDay string) *simulation {
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	s := &simulation{faults: map[summary.EventKind]int{}}
	s.start, err = time.ParseInLocation(time.DateOnly, firstDay, berlin)
	must(t, err)
	for meter := range meters {
		s.addMeter(rand.New(rand.NewPCG(seed, uint64(meter))))
	}
	return s
}

func (s *simulation) addMeter(random *rand.Rand) {
	var m simulatedMeter
	step := []time.Duration{15 * time.Minute, 30 * time.Minute, time.Hour}[random.IntN(3)]
	kw, size := 1+20*random.Float64(), []float64{1e5, 1e6, 1 << 16}[random.IntN(3)]
	register := size * (0.2 + 0.4*random.Float64())
	if random.IntN(2) == 0 { // it will roll over
		register = size - kw*24*(1+3*random.Float64())
	}
	end := s.start.AddDate(0, 0, simulatedDays)
	// A fault shows falseValue, or no row if that is "", until the count of readings has run down.
	falseValue, faultLeft, calmLeft, day := "", 0, 8, 0
	for at := s.start; !at.After(end); at = at.Add(step) {
		shown := fmt.Sprintf("%.3f", register)
		isMidnight := at.Hour() == 0 && at.Minute() == 0
		if isMidnight && at.After(s.start) {
			day++
		}
		if faultLeft > 0 {
			shown, faultLeft = falseValue, faultLeft-1
			m.isBlurred[day] = m.isBlurred[day] || isMidnight
		}
		if shown != "" {
			s.rows = append(s.rows, fmt.Sprintf("('%s', %s, 'site %d', %d)", at.UTC().Format(time.RFC3339), shown, len(s.meters)%3, len(s.meters)))
		}
		if at.Equal(end) {
			break
		}
		if calmLeft--; calmLeft < 0 && random.IntN(20) == 0 && end.Sub(at) > 16*step {
			falseValue, faultLeft = s.chooseFault(random, &register, size-register < 4*kw*step.Hours())
			calmLeft = faultLeft + 4
		}
		use := math.Round(1000*step.Hours()*kw*(1+0.6*math.Sin(float64(at.Hour())*math.Pi/12))*(0.8+0.4*random.Float64())) / 1000
		m.used[day] += use
		if register += use; register >= size {
			register -= size
		}
	}
	s.meters = append(s.meters, m)
}

// chooseFault gives what the next readings show, and how many do. No one could tell a reset of a register
// that is almost full from its rollover.
func (s *simulation) chooseFault(random *rand.Rand, register *float64, isAlmostFull bool) (shown string, readings int) {
	if isAlmostFull || *register < 500 {
		return "", 1 + random.IntN(3)
	}
	switch random.IntN(8) {
	case 0:
		*register = 0
		s.faults[summary.Reset]++
		return "", 0
	case 1:
		s.faults[summary.StepBack]++
		return fmt.Sprintf("%.3f", *register-0.01), 1
	case 2:
		return "", 2 + random.IntN(10)
	case 3:
		return "NULL", 1 + random.IntN(4)
	}
	s.faults[summary.Dropout]++
	return []string{"0", "0", "-9999", "4294967295"}[random.IntN(4)], 1 + random.IntN(5)
}

func (s *simulation) insert(table string) string {
	return "INSERT INTO " + table + " VALUES " + strings.Join(s.rows, ", ")
}

// check holds summarize-series to each meter's true use, in all and on each day that its readings can tell.
func (s *simulation) check(t *testing.T, c *mcptest.Client, table string) {
	t.Helper()
	arguments := fmt.Sprintf(`"table":%q,"column":"kwh","measure":"increase","since":%q,"until":%q`,
		table, s.start.Format(time.DateOnly), s.start.AddDate(0, 0, simulatedDays).Format(time.DateOnly))
	near := func(what string, got, want float64) {
		if math.Abs(got-want) > 1e-3 {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	days := summarize(c, arguments+`,"every":"day"`)
	equal(t, len(days.Rows), len(s.meters)*simulatedDays)
	missed, fleet := map[int]float64{}, 0.0
	for i, row := range days.Rows {
		m, day := s.meters[row.Meter], i%simulatedDays
		equal(t, row.Period, s.start.AddDate(0, 0, day).Format(time.RFC3339))
		if !m.isBlurred[day] && !m.isBlurred[day+1] {
			near(fmt.Sprintf("meter %d on %s", row.Meter, row.Period), row.Value, m.used[day])
		}
		missed[row.Meter], fleet = missed[row.Meter]+m.used[day]-row.Value, fleet+m.used[day]
	}
	for meter, kwh := range missed {
		near(fmt.Sprintf("the use of meter %d that was missed", meter), kwh, 0)
	}
	near("the fleet", summarize(c, arguments+`,"by":[]`).Rows[0].Value, fleet)
	for kind, count := range s.faults {
		// A rollover inside a dropout is named as a rollover.
		if got := days.Metadata.Counts[kind]; got > count || got < count-days.Metadata.Counts[summary.Rollover] {
			t.Errorf("%d of the kind %s were planted, and these were met: %v", count, kind, days.Metadata.Counts)
		}
	}
	mcptest.Above(t, days.Metadata.Counts[summary.Rollover], 0)
}

// clockChanges begin the weeks with a day of 23 hours and a day of 25.
var clockChanges = []string{"2026-03-26", "2025-10-23"}

func TestSimulatedMetersGetTheirTrueUseBack(t *testing.T) {
	for seed, firstDay := range clockChanges {
		s := simulate(t, uint64(seed), 60, firstDay)
		uri := mcptest.Postgres(t, "CREATE TABLE meters (ts timestamptz, kwh float8, site text, meter int, PRIMARY KEY (site, meter, ts)); "+s.insert("meters"))
		s.check(t, mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Europe/Berlin")), "meters")
	}
}
