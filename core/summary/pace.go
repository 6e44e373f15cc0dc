package summary

import "slices"

// reading has a state only for time_in_state, and a value otherwise.
type reading struct {
	at    int64
	value float64
	state string
}

// pace is how often a device reports.
type pace struct {
	// step is the usual time between readings, and a silence of over longest is a gap.
	step, longest int64
	isRegular     bool
}

// paceOf allows a device that reports by the clock one and a half steps, as find-gaps does. One that reports
// at uneven times is allowed five of its longer steps.
func paceOf(readings []reading) pace {
	steps := make([]int64, 0, len(readings))
	for i := 1; i < len(readings); i++ {
		steps = append(steps, readings[i].at-readings[i-1].at)
	}
	if len(steps) == 0 {
		return pace{}
	}
	slices.Sort(steps)
	step := quantile(steps, 0.5)
	if longest := step + step/2; quantile(steps, 0.75) <= longest {
		return pace{step, longest, true}
	}
	const century = 100 * 365 * 24 * 3600e9 // so that the product fits
	return pace{step, int64(min(5*float64(quantile(steps, 0.75)), century)), false}
}

func quantile[T any](sorted []T, share float64) T { return sorted[int(share*float64(len(sorted)-1))] }
