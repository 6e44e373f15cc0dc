package parameter

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"kwdb-mcp-server/core/sqltype"
)

const (
	// smallestMisread is where the engines begin to read a number's digits as a year, a month and a day.
	// They refuse a smaller one themselves.
	smallestMisread = 1e5
	maxNumberBytes  = 40
)

var numberPattern = regexp.MustCompile(`^[-+]?\d+(\.\d+)?([eE][-+]?\d\d?)?$`)

// unixUnits are told apart by size: each covers the years 1973 to 5138.
var unixUnits = []struct {
	name  string
	below float64
	unit  time.Duration
}{
	{"seconds", 1e11, time.Second},
	{"milliseconds", 1e14, time.Millisecond},
	{"microseconds", 1e17, time.Microsecond},
	{"nanoseconds", 1e20, time.Nanosecond},
}

// isUnixTime reports a number that, as a time, can only be a count since 1970. 20260501 is a date.
func isUnixTime(value []byte) bool {
	if value = bytes.TrimSpace(value); len(value) > maxNumberBytes || !numberPattern.Match(value) || magnitude(value) < smallestMisread {
		return false
	}
	const compactDate = "20060102"
	if len(value) != len(compactDate) {
		return true
	}
	_, err := time.Parse(compactDate, string(value))
	return err != nil
}

func magnitude(number []byte) float64 {
	n, _ := strconv.ParseFloat(string(number), 64) // it matched the pattern
	return math.Abs(n)
}

// refuseUnixTime stops a number on its way into a time: 1777595400123 would be the year 177759540.
// Its unit can only be guessed, so the guess goes to the caller and not into the table.
func refuseUnixTime(value []byte, typeName string) error {
	if !sqltype.Parse(typeName).Family.IsTime() || !isUnixTime(value) {
		return nil
	}
	value = bytes.TrimSpace(value)
	for _, u := range unixUnits {
		if magnitude(value) < u.below {
			return fmt.Errorf("takes a %s, not the number %s. If that is Unix %s, send %q",
				typeName, value, u.name, unixTime(value, u.unit).Format(time.RFC3339Nano))
		}
	}
	return fmt.Errorf(`takes a %s, not the number %s. Send text, such as "2026-05-01T00:30:00Z"`, typeName, value)
}

// unixTime is exact, where a float would lose the last digits.
func unixTime(number []byte, unit time.Duration) time.Time {
	count, _ := new(big.Rat).SetString(string(number)) // it matched the pattern
	count.Mul(count, big.NewRat(int64(unit), 1))
	total := new(big.Int).Quo(count.Num(), count.Denom())
	seconds, nanoseconds := new(big.Int).DivMod(total, big.NewInt(int64(time.Second)), new(big.Int))
	return time.Unix(seconds.Int64(), nanoseconds.Int64()).UTC()
}
