package metrics

import (
	"fmt"
	"strconv"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
)

func rounded(value float64) string {
	return strconv.FormatFloat(result.RoundToDecimals(value, 2), 'f', -1, 64)
}

func entries(value float64) string   { return rounded(value) + " entries" }
func percent(value float64) string   { return rounded(value*100) + "%" }
func mebibytes(value float64) string { return fmt.Sprintf("%.0f MiB", value/(1<<20)) }

// seconds keeps tenths.
func seconds(value float64) string {
	return timetext.FormatSpan(time.Duration(max(value, 0)*10) * time.Second / 10)
}

func nanoseconds(value float64) string {
	if value < 1e9 {
		return rounded(value/1e6) + "ms"
	}
	return rounded(value/1e9) + "s"
}

func jobOutcome(failures float64) string {
	if failures == 0 {
		return "none"
	}
	return "failed"
}
