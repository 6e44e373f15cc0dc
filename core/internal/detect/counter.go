package detect

import (
	"math"
	"slices"
	"sync"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/summary"
)

// fallScore is above most others, since a counter's fall is certain and spoils every total across it.
const fallScore = 5

// readAsCounter replaces a series that only grows, but for rare falls, by its increase in each step. It
// gives the falls: resets, from which it counts on, and dropouts, after which it goes on from where it was.
func (j *judge) readAsCounter() (isCounter bool, falls []Event) {
	readings := j.extremes(1)
	if !growsLikeACounter(readings) {
		return false, nil
	}
	increases := make([]float64, len(readings))
	unknown := []int{0}
	var resets []Event
	dropouts := sync.OnceValue(func() map[int]int { // few counters ever fall
		return summary.Dropouts(lists.Map(j.Times, func(millis int64) int64 { return millis * int64(time.Millisecond) }), readings)
	})
	for i, base := 1, 0; i < len(readings); i++ {
		steps := max(math.Round(float64(j.Times[i]-j.Times[base])/float64(j.step)), 1)
		increases[i] = (readings[i] - readings[base]) / steps
		if increases[i] < 0 && readings[i] < readings[base]/2 {
			fall := Event{Kind: CounterReset, Start: i, End: i, At: i, Value: readings[i], Expected: readings[base], Score: fallScore}
			if back, returns := dropouts()[i]; returns {
				fall.Kind, fall.End = Dropout, back-1
				for falls = append(falls, fall); i < back; i++ {
					unknown = append(unknown, i)
				}
			} else {
				if !slices.ContainsFunc(readings[i:], func(later float64) bool { return later != fall.Value }) {
					fall.End = len(readings) - 1 // it may yet come back
				}
				resets = append(resets, fall)
			}
			base, unknown = i, append(unknown, i)
			continue
		}
		if indexOfRecovery(readings, base, i) > i { // wrong readings, after which it goes on from where it was
			continue
		}
		if steps > 2 && i-base == 1 { // the mean over a gap has no time of day
			unknown = append(unknown, i)
		}
		base = i
	}
	j.Values, j.Lows, j.Highs, j.unknown = increases, nil, nil, unknown
	j.shape = make([]float64, len(increases))
	j.fillUnknown()
	if len(resets) > maxOccasions+len(readings)/j.block/habitBlocks { // such as a daily total
		return true, falls
	}
	return true, append(falls, resets...)
}

// fillUnknown gives each unknown increase the same distance from the shape as its neighbour has.
func (j *judge) fillUnknown() {
	for _, i := range j.unknown {
		neighbour := i - 1
		if i < 2 {
			neighbour = 2
		}
		j.Values[i] = j.Values[neighbour] + (j.shape[i] - j.shape[neighbour])
	}
}

// indexOfRecovery is the index at which a counter that has jumped at i is back near its reading at base, or i.
func indexOfRecovery(readings []float64, base, i int) int {
	const maxWrongReadings = 3
	jump := readings[i] - readings[base]
	for next := i + 1; next < len(readings) && next-base <= maxWrongReadings+1; next++ {
		if since := readings[next] - readings[base]; since >= 0 && (jump < 0 || since < jump/2) {
			return next
		}
	}
	return i
}

// growsLikeACounter also holds for a total that starts again each day.
func growsLikeACounter(readings []float64) bool {
	var rises, falls int
	for i := 1; i < len(readings); i++ {
		if readings[i] > readings[i-1] {
			rises++
		} else if readings[i] < readings[i-1] {
			falls++
		}
	}
	const risesPerFall = 15
	return rises >= max(len(readings)/10, minPoints/2) && rises >= risesPerFall*falls
}
