package forecast

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
)

const (
	// The first devices are held until so many that vary, or so many readings, show what kind of column it is.
	telltaleDevices, maxHeldReadings = 15, 500_000
	// maxSummedSteps is 48 MiB.
	maxSummedSteps = 4 << 20
)

// sums adds devices up as they come, so that it holds only a few of them.
type sums struct {
	run     *Run
	groups  []*group
	byName  map[string]*group
	columns []summedColumn
	steps   int
}

// group is the devices that share the tags of by.
type group struct {
	name           json.RawMessage
	members, taken int
	// totals has one for each column.
	totals []total
}

// summedColumn is what all the devices must agree on: an idle meter does not look like a counter, and yet it is one.
type summedColumn struct {
	// grid has no step until it is settled.
	grid      grid
	isCounter bool

	held                            []heldDevice
	heldReadings, varying, counters int
}

type heldDevice struct {
	samples
	name  json.RawMessage
	total *total
}

// total is one column of one group. Its lists go back in time from the grid's anchor.
type total struct {
	values []float64
	// reporting counts the devices whose part of each value is a real reading.
	reporting         []int32
	devices, glitches int
	leftOut           readings.Named
}

func newSums(r *Run) *sums {
	s := &sums{run: r, byName: map[string]*group{}, columns: make([]summedColumn, len(r.Columns))}
	for _, device := range r.Members {
		name := s.nameOf(device)
		if s.byName[string(name)] == nil {
			g := &group{name: name, totals: make([]total, len(r.Columns))}
			s.byName[string(name)], s.groups = g, append(s.groups, g)
		}
		s.byName[string(name)].members++
	}
	return s
}

// nameOf names the sum that a device belongs to, with nil for the whole fleet.
func (s *sums) nameOf(d *readings.Device) json.RawMessage {
	if len(s.run.By) == 0 {
		return nil
	}
	return scope.Device(result.UniqueNames(s.run.By), s.run.By, d.Tags)
}

func (s *sums) add(series *readings.Series) error {
	g := s.byName[string(s.nameOf(series.Device))]
	g.taken++
	for i := range s.columns {
		c, device := &s.columns[i], heldDevice{samplesOf(series, i), series.Name, &g.totals[i]}
		if readings.MixesDevices(device.times) {
			return fmt.Errorf("%s cannot be summed: %w", series.Name, errMixedDevices)
		}
		c.held, c.heldReadings = append(c.held, device), c.heldReadings+len(device.times)
		if rises, falls := device.movement(); rises+falls >= leastValues-1 {
			c.varying++
			if device.isCounter() {
				c.counters++
			}
		}
		if c.varying >= telltaleDevices || c.heldReadings > maxHeldReadings {
			if err := s.addHeld(c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sums) addHeld(c *summedColumn) error {
	if c.grid.step == 0 {
		s.settle(c)
	}
	for _, device := range c.held {
		if err := s.addDevice(c, device); err != nil {
			return err
		}
	}
	c.held = nil
	return nil
}

func (s *sums) settle(c *summedColumn) {
	spacings := lists.Map(c.held, func(device heldDevice) float64 { return float64(device.spacing) })
	spacing := time.Hour
	if spacings = lists.Filter(spacings, func(spacing float64) bool { return spacing > 0 }); len(spacings) > 0 {
		spacing = time.Duration(median(spacings))
	}
	c.isCounter = 2*c.counters > c.varying
	c.grid = gridAfter(s.run.End, s.run.stepFor(spacing), c.isCounter)
}

// addDevice makes a device's history whole first, so that a gap or a late start is not mistaken for a change in use.
func (s *sums) addDevice(c *summedColumn, device heldDevice) error {
	sum := device.total
	var t track
	if !device.hasStopped(s.run.End, c.grid.step) {
		t = device.track(c.grid, c.isCounter)
		sum.glitches += t.dropGlitches(c.grid)
		t = t.trimmed()
	}
	if len(t.values) == 0 {
		sum.leftOut.Add(device.name)
		return nil
	}
	if sum.devices++; sum.values == nil {
		steps := min(int(s.run.End.Sub(s.run.Begin)/c.grid.step)+2, maxHistorySteps)
		if s.steps += steps; s.steps > maxSummedSteps {
			return errors.New("by gives too many sums for one call; give where, one column or a longer every")
		}
		sum.values, sum.reporting = make([]float64, steps), make([]int32, steps)
	}
	h := newHistory(append(t.values, emptyTrack(t.end(), 0).values...), c.grid.cycles())
	// Before its first reading, a device repeats its first week or day.
	cycle := min(c.grid.cycles().within(2*len(h.values)).longest(), len(h.values))
	for back := range sum.values {
		i := len(h.values) - 1 - back
		if i < 0 {
			i = cycle - 1 - (-i-1)%cycle
		} else if !h.isFilled[i] {
			sum.reporting[back]++
		}
		sum.values[back] += h.values[i]
	}
	return nil
}

// track has a value wherever at least half of the devices had one.
func (t *total) track() track {
	sum := emptyTrack(-len(t.values), 0)
	for back, value := range t.values {
		if 2*int(t.reporting[back]) >= t.devices {
			sum.values[len(t.values)-1-back] = value
		}
	}
	return sum.trimmed()
}

func (s *sums) finish() error {
	for i := range s.columns {
		if err := s.addHeld(&s.columns[i]); err != nil {
			return err
		}
	}
	groups := slices.DeleteFunc(s.groups, func(g *group) bool { return g.taken == 0 })
	for i, g := range groups {
		into := &s.run.report.Forecasts
		if g.taken < g.members {
			into = &s.run.report.PartialSums
		}
		err := s.run.list(into, s.run.entryOf(g.name, func(f *Forecast, column int) error { return s.forecast(f, g, column) }))
		if errors.Is(err, readings.ErrFull) {
			s.run.report.Note(fmt.Sprintf("Only %d of %d sums fit into the answer; give where for the others.", i, len(groups)))
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (s *sums) forecast(f *Forecast, g *group, column int) error {
	c, sum := s.columns[column], &g.totals[column]
	switch {
	case sum.devices == 0 && g.taken < g.members:
		return errors.New("those of its devices that this call read have stopped, or have no whole step of history")
	case sum.devices == 0:
		return errors.New("all its devices have stopped, or have no whole step of history")
	case g.taken < g.members:
		f.warn("This call read only %d of its %d devices. Add up the values of all the calls for the whole; the bands do not add up.", g.taken, g.members)
	}
	f.Counter, f.Glitches, f.DeviceCount, f.LeftOut = c.isCounter, sum.glitches, sum.devices, sum.leftOut
	if sum.leftOut.Count > 0 {
		f.warn("The devices in left_out have stopped or have no values, and are in neither the history nor the forecast.")
	}
	return s.run.extend(f, sum.track(), c.grid)
}
