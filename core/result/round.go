package result

import (
	"math"
	"strconv"
)

// RoundToDigits keeps that many significant digits.
func RoundToDigits(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // it was just written
	return v
}

// RoundToDecimals keeps that many digits after the point.
func RoundToDecimals(v float64, decimals int) float64 {
	return math.Round(v*math.Pow10(decimals)) / math.Pow10(decimals)
}
