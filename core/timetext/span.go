package timetext

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lazy"
	"kwdb-mcp-server/core/spelling"
)

// Day is 24 hours, whatever the clocks do.
const Day = 24 * time.Hour

// ErrZeroSpan is the error of ParseSpan for 0 and 0s, which to some callers mean none.
var ErrZeroSpan = errors.New("is not a length of time above zero")

var (
	spanPart  = lazy.Regexp(`^\+?((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(\pL+)[\s,]*`)
	isoSpan   = lazy.Regexp(`^p((?:[\d.]+[wd])*)(?:t((?:[\d.]+[hms])+))?$`)
	clockSpan = lazy.Regexp(`^(\d+):(\d\d):(\d\d(?:\.\d+)?)$`)
	// spanWords are what people write around a length of time.
	spanWords = lazy.Regexp(`^(?:now(?:\(\))?\s*-\s*)?(?:every|last|past|interval|每|最近|过去)?\s*(.*?)\s*(?:ago|前)?$`)

	quoteMarks = strings.NewReplacer(`'`, "", `"`, "")
	namedSpans = map[string]string{"minute": "1m", "hour": "1h", "hourly": "1h", "day": "1d", "daily": "1d", "week": "1w", "weekly": "1w"}
)

// tidy gives a typed time or length of time in lower case, with plain single spaces and no quotes.
func tidy(typed string) string {
	return strings.ToLower(strings.Join(strings.Fields(quoteMarks.Replace(spelling.ASCIIForms(typed))), " "))
}

// countsAndUnits rewrites the other notations of a span as numbers with units.
func countsAndUnits(text string) string {
	text = spanWords().ReplaceAllString(text, "$1")
	if iso := isoSpan().FindStringSubmatch(text); iso != nil {
		return iso[1] + iso[2]
	}
	if clock := clockSpan().FindStringSubmatch(text); clock != nil {
		return clock[1] + "h" + clock[2] + "m" + clock[3] + "s"
	}
	return cmp.Or(namedSpans[text], text)
}

func spanUnit(word string) time.Duration {
	switch word {
	case "ns":
		return time.Nanosecond
	case "us", "µs", "μs":
		return time.Microsecond
	case "ms", "millisecond", "milliseconds", "毫秒":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds", "秒":
		return time.Second
	case "m", "min", "mins", "minute", "minutes", "分", "分钟":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours", "小时":
		return time.Hour
	case "d", "day", "days", "天":
		return Day
	case "w", "week", "weeks", "周":
		return 7 * Day
	}
	return 0
}

// ParseSpan reads a length of time as people write it: 15m, 1h30m, 2 hours, PT15M, 00:15:00, past week.
// An m is a minute in either case. Months and years are refused, as they have no one length.
func ParseSpan(text string) (time.Duration, error) {
	const advice = "; write it with a unit, as in 30s, 15m, 2h or 7d"
	wrong := fmt.Errorf("%.40q is not a length of time above zero"+advice, text)
	rest := countsAndUnits(tidy(text))
	if rest == "" {
		return 0, wrong
	}
	total := 0.0
	for rest != "" && (rest != "0" || total > 0) {
		part := spanPart().FindStringSubmatch(rest)
		if part == nil || spanUnit(part[2]) == 0 {
			return 0, wrong
		}
		count, _ := strconv.ParseFloat(part[1], 64) // too large a count is infinite, and refused below
		total += math.Round(count * float64(spanUnit(part[2])))
		rest = rest[len(part[0]):]
	}
	switch {
	case total == 0:
		return 0, fmt.Errorf("%.40q %w"+advice, text, ErrZeroSpan)
	case total >= math.MaxInt64:
		return 0, fmt.Errorf("%.40q is over 292 years", text)
	}
	return time.Duration(total), nil
}

// FormatSpan writes a length of time in a form that ParseSpan reads, such as 2d3h or 1m30s.
func FormatSpan(d time.Duration) string {
	text := ""
	for _, unit := range []string{"d", "h", "m"} {
		if count := d / spanUnit(unit); count > 0 {
			text += strconv.FormatInt(int64(count), 10) + unit
			d -= count * spanUnit(unit)
		}
	}
	if d > 0 || text == "" {
		text += strconv.FormatFloat(float64(d)/1e9, 'f', -1, 64) + "s"
	}
	return text
}
