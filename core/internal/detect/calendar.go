package detect

import (
	"math"
	"time"
)

const (
	millisecondsPerDay = 24 * 60 * 60 * 1000
	// maxSlots is the finest division of a day for its shape: five minutes.
	maxSlots = 288
	// A block is a day where that gives enough blocks, and enough points in each, to see habits in.
	minBlocks, minBlockPoints = 8, 12
)

// calendar places each point of a series in its day and week.
type calendar struct {
	// step is the usual time between points, in milliseconds.
	step int64
	// block is the number of points by which habits are measured, and of which other lengths are parts.
	block int
	slots int
	// slot is each point's part of the day, and day counts the days that have points.
	slot, day []int32
	// weekday has one for each of those days.
	weekday []time.Weekday
}

func newCalendar(times []int64, zone *time.Location) (*calendar, bool) {
	steps := make([]float64, 0, len(times))
	for i := 1; i < len(times); i++ {
		if step := times[i] - times[i-1]; step > 0 {
			steps = append(steps, float64(step))
		}
	}
	if len(steps) < minPoints-1 {
		return nil, false
	}
	c := &calendar{step: int64(median(steps)), slot: make([]int32, len(times)), day: make([]int32, len(times))}
	pointsPerDay := int((millisecondsPerDay + c.step/2) / c.step)
	c.slots = min(max(pointsPerDay, 1), maxSlots)
	c.block = max(min(pointsPerDay, len(times)/minBlocks), min(minBlockPoints, len(times)/minBlocks))
	c.place(times, zone)
	return c, true
}

func (c *calendar) place(times []int64, zone *time.Location) {
	// Readings come on the hour, a little early or late. Slots begin between them.
	halfSlot := int64(millisecondsPerDay / c.slots / 2)
	if c.slots == 1 {
		halfSlot = 0
	}
	var offset, offsetEnds, today int64
	for i, at := range times {
		if i == 0 || at >= offsetEnds {
			offset, offsetEnds = offsetAt(at, zone)
		}
		// A whole number of weeks is added, so that a time before 1970 divides as others do.
		const weeksAdded = 7 * millisecondsPerDay * 1_000_000
		local := at + offset + halfSlot + weeksAdded
		if day := local / millisecondsPerDay; i == 0 || day > today {
			today, c.weekday = day, append(c.weekday, time.Weekday((day+int64(time.Thursday))%7))
		}
		c.slot[i], c.day[i] = int32(local%millisecondsPerDay*int64(c.slots)/millisecondsPerDay), int32(len(c.weekday)-1)
	}
}

// offsetAt gives the zone's offset at a time, and when that next changes, in milliseconds.
func offsetAt(at int64, zone *time.Location) (offset, ends int64) {
	local := time.UnixMilli(at).In(zone)
	_, seconds := local.Zone()
	if _, change := local.ZoneBounds(); !change.IsZero() {
		return int64(seconds) * 1000, change.UnixMilli()
	}
	return int64(seconds) * 1000, math.MaxInt64
}

// How many of each make a block that is a whole day, for blockPart.
const anHour, twoHours, fourHours, sixHours, halfADay = 24, 12, 6, 4, 2

// blockPart is a fraction of a block, and at least one point.
func (c *calendar) blockPart(parts int) int { return max(c.block/parts, 1) }
