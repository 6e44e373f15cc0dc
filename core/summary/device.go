package summary

import (
	"math"
	"slices"

	"kwdb-mcp-server/core/readings"
)

// lookAhead is how many readings of a part wait for the next part, so that a dropout is seen to return.
const lookAhead = 50_000

// Device sums the readings of one device, which may come in several parts.
type Device struct {
	*Totals
	// Events are what its counter did in the window.
	Events Events
	// waiting begins with the last reading that has been counted.
	waiting []reading
	// repeatsState is never set for a device that reports only when its state changes.
	repeatsState bool
	// taken counts its readings, and clashes those that have the time of the one before and another value.
	taken, clashes int
}

// NewDevice starts a device.
func (p *Plan) NewDevice() *Device { return &Device{Totals: p.newTotals(1)} }

// Add takes the next part of the device's readings, and measures its first column. A NULL is no reading.
// Of several readings of one time, the last counts.
func (d *Device) Add(part *readings.Series) {
	column := part.Columns[0]
	all := slices.Grow(d.waiting, len(part.Times))
	for i, value := range column.Values {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			continue
		}
		r := reading{at: part.Times[i], value: value}
		if d.plan.measure == TimeInState {
			r.state = column.Labels[int(value)]
		}
		if d.taken++; len(all) > 0 && all[len(all)-1].at == r.at {
			if all[len(all)-1] != r {
				d.clashes++
			}
			all = all[:len(all)-1]
		}
		all = append(all, r)
	}
	if len(all) == 0 {
		return
	}
	counted := len(all) - 1
	switch pace := paceOf(all); d.plan.measure {
	case Increase:
		if part.More {
			counted = max(0, counted-lookAhead)
		}
		counted = d.addIncrease(all, counted, pace)
	case Integral:
		d.addIntegral(all, pace)
	case TimeInState:
		d.addStates(all, pace, !part.More)
	}
	d.waiting = nil
	if part.More {
		d.waiting = slices.Clone(all[counted:])
	}
}

// addIntegral joins the readings by straight lines.
func (d *Device) addIntegral(all []reading, pace pace) {
	for i, to := range all[1:] {
		from := all[i]
		d.add(stretch{from: from.at, to: to.at, rateFrom: from.value, rateTo: to.value, isSupported: to.at-from.at <= pace.longest})
	}
}

// addStates holds each state until the next reading. The last one holds for one more step if the device
// reports by the clock, and otherwise to the window's end.
func (d *Device) addStates(all []reading, pace pace, isLastPart bool) {
	for i, to := range all[1:] {
		d.repeatsState = d.repeatsState || to.state == all[i].state
	}
	hold := func(r reading, until int64, isSupported bool) {
		d.add(stretch{from: r.at, to: until, rateFrom: 1, rateTo: 1, state: r.state, isSupported: isSupported})
	}
	for i, to := range all[1:] {
		hold(all[i], to.at, !d.repeatsState || to.at-all[i].at <= pace.longest)
	}
	switch last := all[len(all)-1]; {
	case !isLastPart:
	case d.repeatsState && pace.isRegular:
		hold(last, last.at+pace.step, true)
	case last.at >= d.plan.start: // a device that was silent throughout may be dead
		hold(last, d.plan.end, false)
	}
}
