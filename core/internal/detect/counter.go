package detect

import "math"

// resetScore is above most others, since a reset is certain and spoils every total across it.
const resetScore = 5

// readAsCounter replaces a series that only grows, but for rare falls, by its increase in each step.
func (j *judge) readAsCounter() (isCounter bool, resets []Event) {
	readings := j.Values
	if j.Highs != nil {
		readings = j.Highs
	}
	if !growsLikeACounter(readings) {
		return false, nil
	}
	increases := make([]float64, len(readings))
	unknown := []int{0}
	for i, base := 1, 0; i < len(readings); i++ {
		steps := max(math.Round(float64(j.Times[i]-j.Times[base])/float64(j.step)), 1)
		increases[i] = (readings[i] - readings[base]) / steps
		back := indexOfRecovery(readings, base, i)
		if back > i { // wrong readings, after which it goes on from where it was
			continue
		}
		if increases[i] < 0 && readings[i] < readings[base]/2 {
			resets = append(resets, Event{CounterReset, i, i, i, readings[i], readings[base], resetScore})
			unknown = append(unknown, i)
		} else if steps > 2 && i-base == 1 { // the mean over a gap has no time of day
			unknown = append(unknown, i)
		}
		base = i
	}
	j.Values, j.Lows, j.Highs, j.unknown = increases, nil, nil, unknown
	j.shape = make([]float64, len(increases))
	j.fillUnknown()
	if len(resets) > maxOccasions+len(readings)/j.block/habitBlocks { // such as a daily total
		return true, nil
	}
	return true, resets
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
