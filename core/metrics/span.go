package metrics

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const longestSpan = 100 * 365 * day

var spanPart = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*(\pL+)[\s,]*`)

func spanUnit(word string) time.Duration {
	switch word {
	case "ms", "millisecond", "milliseconds", "毫秒":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds", "秒":
		return time.Second
	case "m", "min", "mins", "minute", "minutes", "分", "分钟":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours", "小时":
		return time.Hour
	case "d", "day", "days", "天":
		return day
	case "w", "week", "weeks", "周":
		return 7 * day
	}
	return 0
}

// ParseSpan reads a length of time as people write it: 15m, 1h30m, 7d, 2 hours.
func ParseSpan(text string) (time.Duration, error) {
	wrong := fmt.Errorf("%.40q is not a length of time above zero; write it with a unit, as in 30s, 15m, 2h or 7d", text)
	total := 0.0
	for rest := strings.ToLower(strings.Trim(text, " \t\r\n'\"")); rest != ""; {
		part := spanPart.FindStringSubmatch(rest)
		if part == nil || spanUnit(part[2]) == 0 {
			return 0, wrong
		}
		count, _ := strconv.ParseFloat(part[1], 64) // too large a count is infinite, and refused below
		total += count * float64(spanUnit(part[2]))
		rest = rest[len(part[0]):]
	}
	switch {
	case total < 1:
		return 0, wrong
	case total > float64(longestSpan):
		return 0, fmt.Errorf("%.40q is over 100 years", text)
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
