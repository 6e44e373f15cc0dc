package plot

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
)

// Tick is a mark on an axis. Detail is a second line, given where it changes: the day under an hour.
type Tick struct {
	At     float64 `json:"at"`
	Label  string  `json:"label"`
	Detail string  `json:"detail,omitempty"`
}

// NumberTicks gives at most about count round numbers, of which the first and last enclose r.
func NumberTicks(r Range, count int) []Tick {
	// A flat line gets room around it.
	if size := max(math.Abs(r.Low), math.Abs(r.High)); size < 1/maxMagnitude {
		r = Range{0, 1}
	} else if r.High-r.Low < size*1e-12 {
		r = Range{r.Low - size/10, r.High + size/10}
	}
	rough := (r.High - r.Low) / float64(count)
	exponent := int(math.Floor(math.Log10(rough)))
	step := math.Pow10(exponent)
	switch ratio := rough / step; {
	case ratio > 5:
		step, exponent = step*10, exponent+1
	case ratio > 2:
		step *= 5
	case ratio > 1:
		step *= 2
	}
	var ticks []Tick
	const roundingSlack = 1e-9
	for n := math.Floor(r.Low/step + roundingSlack); n <= math.Ceil(r.High/step-roundingSlack); n++ {
		ticks = append(ticks, Tick{At: n * step, Label: FormatNumber(n*step, -exponent)})
	}
	return ticks
}

// FormatNumber rounds to a number of decimals, and groups the thousands.
func FormatNumber(v float64, decimals int) string {
	if v == 0 {
		return "0"
	}
	if size := math.Abs(v); size >= 1e15 || size < 1e-6 {
		digits := max(int(math.Floor(math.Log10(size)))+decimals+1, 1)
		return strconv.FormatFloat(v, 'g', min(digits, 15), 64)
	}
	text := strconv.FormatFloat(v, 'f', max(decimals, 0), 64)
	whole, _, _ := strings.Cut(text, ".")
	for at := len(whole) - 3; at > strings.Count(whole, "-"); at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Lengths of time, in the seconds of a time axis.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
	month  = 30.44 * day
	year   = 12 * month
)

var timeSteps = []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30,
	minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour,
	day, 2 * day, 7 * day, 14 * day, month, 2 * month, 3 * month, 6 * month,
	year, 2 * year, 5 * year, 10 * year, 20 * year, 50 * year, 100 * year, 200 * year, 500 * year, 1000 * year, 5000 * year}

// time is an x on the axis's own clock.
func (a Axis) time(x float64) time.Time {
	return time.UnixMilli(int64(math.Round(x * 1000))).In(cmp.Or(a.Zone, time.UTC))
}

// Ticks gives at most about count marks within shown.
func (a Axis) Ticks(shown Range, count int) (ticks []Tick) {
	switch a.Scale {
	case Times, Dates:
		return a.timeTicks(shown, count)
	case Labels:
		for i := 0; i < len(a.Labels); i += (len(a.Labels) + count - 1) / count {
			ticks = append(ticks, Tick{At: float64(i), Label: a.Labels[i]})
		}
	case Numbers:
		for _, tick := range NumberTicks(shown, count) {
			if tick.At >= shown.Low && tick.At <= shown.High {
				if max(shown.High, -shown.Low) < 1e4 { // they may be years
					tick.Label = strings.ReplaceAll(tick.Label, ",", "")
				}
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

func (a Axis) timeTicks(shown Range, count int) (ticks []Tick) {
	var step float64
	for _, step = range timeSteps {
		if step*float64(count) >= shown.High-shown.Low && (a.Scale == Times || step >= day) {
			break
		}
	}
	label, detail := tickLayouts(step)
	lastDetail := ""
	for n := 0; ; n++ {
		t := nthMark(a.time(shown.Low), step, n)
		at := float64(t.UnixMilli()) / 1000
		if at > shown.High {
			return ticks
		}
		// An hour that summer time skips comes out as its neighbour.
		if at < shown.Low || len(ticks) > 0 && at <= ticks[len(ticks)-1].At {
			continue
		}
		tick := Tick{At: at, Label: t.Format(label)}
		if text := t.Format(detail); text != lastDetail {
			tick.Detail, lastDetail = text, text
		}
		ticks = append(ticks, tick)
	}
}

// nthMark counts round times on the wall clock, from the last one that is not after start.
func nthMark(start time.Time, step float64, n int) time.Time {
	y, m, d := start.Date()
	switch {
	case step >= month:
		months := int(math.Round(step / month))
		return time.Date(0, time.Month(((12*y+int(m)-1)/months+n)*months+1), 1, 0, 0, 0, 0, start.Location())
	case step >= day:
		if step >= 7*day {
			d -= (int(start.Weekday()) + 6) % 7 // to Monday
		}
		return time.Date(y, m, d+n*int(step/day), 0, 0, 0, 0, start.Location())
	case step > hour:
		hours := int(step / hour)
		return time.Date(y, m, d, (start.Hour()/hours+n)*hours, 0, 0, 0, start.Location())
	}
	// Short steps go by elapsed time, so that the hour which autumn repeats has its marks too.
	_, offset := start.Zone()
	length, shift := time.Duration(math.Round(step*1000))*time.Millisecond, time.Duration(offset)*time.Second
	return start.Add(shift).Truncate(length).Add(time.Duration(n)*length - shift)
}

func tickLayouts(step float64) (label, detail string) {
	switch {
	case step >= year:
		return "2006", ""
	case step >= month:
		return "Jan", "2006"
	case step >= day:
		return "2 Jan", "2006"
	case step >= minute:
		return "15:04", "2 Jan"
	case step >= 1:
		return "15:04:05", "2 Jan"
	}
	return "15:04:05.000", "2 Jan"
}

// Period is a time axis in words, with its zone. It is empty for other axes.
func (a Axis) Period() string {
	layout := "2 Jan 2006"
	switch {
	case a.Scale == Times && a.Range.High-a.Range.Low < 10*minute:
		layout += " 15:04:05"
	case a.Scale == Times:
		layout += " 15:04"
	case a.Scale != Dates:
		return ""
	}
	text := a.time(a.Range.Low).Format(layout)
	if end := a.time(a.Range.High).Format(layout); end != text {
		text += " to " + end
	}
	if a.Zone != nil {
		text += " (" + a.Zone.String() + ")"
	}
	return text
}
