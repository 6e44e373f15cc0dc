package summary

// RunningTotal gives what a counter has counted since its first reading, at each of its sound readings. It reads
// resets, rollovers and dropouts as the measure increase does, and takes a move that cannot be told to be at the mean rate.
// Times are Unix nanoseconds in their order, and no value is NaN.
func RunningTotal(times []int64, values []float64) (soundTimes []int64, totals []float64) {
	all := make([]reading, 0, len(times))
	for i, at := range times {
		if i == 0 || at > times[i-1] {
			all = append(all, reading{at: at, value: values[i]})
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	c, total := newCounter(all, paceOf(all)), 0.0
	soundTimes, totals = append(make([]int64, 0, len(all)), all[0].at), make([]float64, 1, len(all))
	for i := 0; i < len(all)-1; {
		m := c.next(i)
		if m.isUnknown {
			m.used = c.meanRate * hours(all[m.to].at-all[i].at)
		}
		total += m.used
		soundTimes, totals = append(soundTimes, all[m.to].at), append(totals, total)
		i, all[m.to].value = m.to, m.level
	}
	return soundTimes, totals
}

// Dropouts finds a counter's dropouts as the measure increase does. For the index of each one's first false reading,
// it has that of the reading that goes on from where the counter was. Times are as for RunningTotal, and may repeat.
func Dropouts(times []int64, values []float64) map[int]int {
	all, ends := make([]reading, len(times)), map[int]int{}
	for i, at := range times {
		all[i] = reading{at: at, value: values[i]}
	}
	c := newCounter(all, paceOf(all))
	for i := 0; i < len(all)-1; {
		m := c.next(i)
		if m.kind == Dropout && !m.isUnknown {
			ends[i+1] = m.to
		}
		i, all[m.to].value = m.to, m.level
	}
	return ends
}
