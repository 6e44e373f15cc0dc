package storage

import (
	"fmt"
	"math"
	"time"

	"kwdb-mcp-server/core/result"
)

func inDays(d time.Duration) float64 { return float64(d) / float64(day) }

// rounded keeps about two digits of a small number of days, as a forecast is no more exact.
func rounded(days float64) float64 {
	switch {
	case days < 1:
		return result.RoundToDecimals(days, 2)
	case days < 10:
		return result.RoundToDecimals(days, 1)
	}
	return math.Round(days)
}

func daysText(days float64) string { return fmt.Sprintf("%.10g days", rounded(days)) }

func spanText(d time.Duration) string {
	switch {
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 2*day:
		return fmt.Sprintf("%.0f hours", d.Hours())
	}
	return daysText(inDays(d))
}

func sizeText(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"}
	for math.Round(bytes) >= 1024 && len(units) > 1 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", bytes, units[0])
}
