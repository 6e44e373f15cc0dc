package result

import (
	"bytes"
	"slices"

	"kwdb-mcp-server/core/internal/decimal"
)

// appendTimestamp rewrites the text rather than parsing it, so nanoseconds and far years survive.
// An era and the seconds of a historical offset are kept, in a form that SQL reads back.
func appendTimestamp(dst, wire []byte) ([]byte, bool) {
	const afterYear = "-00-00 00:00:00"
	year := decimal.LeadingDigits(wire)
	if year < 4 || !hasShape(wire[year:], afterYear) {
		return dst, false
	}
	end := year + len(afterYear)
	if hasShape(wire[end:], ".0") {
		end += 1 + decimal.LeadingDigits(wire[end+1:])
	}
	zone, bc := bytes.CutSuffix(wire[end:], []byte(" BC"))
	out := append(append(dst, '"'), wire[:end]...)
	out[len(dst)+1+year+len("-00-00")] = 'T'
	if len(zone) > 0 {
		const longest = "00:00:00"
		offset := zone[1:]
		hasSign := zone[0] == '+' || zone[0] == '-'
		hasWholeParts := len(offset) == len("00") || len(offset) == len("00:00") || len(offset) == len(longest)
		if !hasSign || !hasWholeParts || !hasShape(offset, longest[:len(offset)]) {
			return dst, false
		}
		switch {
		case string(offset) == longest[:len(offset)]:
			out = append(out, 'Z')
		case len(offset) == 2:
			out = append(append(out, zone...), ":00"...)
		default:
			out = append(out, zone...)
		}
	}
	if bc {
		out = append(out, " BC"...)
	}
	return append(out, '"'), true
}

// hasShape reports whether s starts like shape, in which 0 stands for any digit.
func hasShape(s []byte, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if s[i] != shape[i] && (shape[i] != '0' || s[i]-'0' > 9) {
			return false
		}
	}
	return true
}

// withoutOffset drops the "+00:00" that KWDB gives a timestamp with no zone when it is in an array.
func withoutOffset(wire []byte) []byte {
	before, era, found := bytes.Cut(wire, []byte("+00:00"))
	if !found || len(era) > 0 && string(era) != " BC" {
		return wire
	}
	return slices.Concat(before, era)
}
