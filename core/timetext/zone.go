package timetext

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/decimal"
)

// ParseOffset reads 8, +08:00, +0530, +530, GMT-5 or Z as seconds east of UTC. It takes any hours below 100.
func ParseOffset(typed string) (seconds int, ok bool) {
	text := strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(tidy(typed), "utc"), "gmt"))
	if decimal.LeadingDigits(text) > 0 { // also a + that a URL's decoding made a space
		text = "+" + text
	}
	if len(text) == len("+530") && decimal.LeadingDigits(text[1:]) == len("530") {
		text = text[:1] + "0" + text[1:]
	}
	return readOffset(text)
}

// ParseZone reads an offset, UTC, or the name of a region, which it asks the host's load for.
func ParseZone(typed string, load func(region string) (*time.Location, error)) (*time.Location, error) {
	name := strings.TrimSpace(typed)
	if offset, ok := ParseOffset(name); ok && isOnEarth(offset) {
		return time.FixedZone(name, offset), nil
	}
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	if zone, err := load(name); err == nil && name != "Local" {
		return zone, nil
	}
	return nil, fmt.Errorf("%.60q is not known; it takes a name such as Asia/Shanghai, or an offset such as +08:00", name)
}

// FormatOffset writes seconds east of UTC as +08:00, or as +08:05:43.
func FormatOffset(seconds int) string {
	return strings.TrimSuffix(time.Time{}.In(time.FixedZone("", seconds)).Format("-07:00:00"), ":00")
}

// isOnEarth reports an offset that the engines take, which is one below 16 hours.
func isOnEarth(offset int) bool { return max(offset, -offset) < 16*60*60 }

// readOffset reads Z, +8, +08, +0800, +08:00 or +08:05:43 as seconds east of UTC.
func readOffset[T string | []byte](text T) (seconds int, ok bool) {
	if len(text) < 2 || text[0] != '+' && text[0] != '-' {
		return 0, string(text) == "Z" || string(text) == "z"
	}
	rest := text[1:]
	for unit := 3600; len(rest) > 0; unit /= 60 {
		if unit < 3600 && len(rest) > 1 && rest[0] == ':' {
			rest = rest[1:]
		}
		digits := min(decimal.LeadingDigits(rest), 2)
		value, err := strconv.Atoi(string(rest[:digits]))
		if err != nil || unit == 0 || unit < 3600 && (value >= 60 || digits == 1) {
			return 0, false
		}
		seconds, rest = seconds+value*unit, rest[digits:]
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, true
}
