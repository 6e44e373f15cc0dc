package metrics

import (
	"strings"
	"testing"
	"time"
)

func TestSpansAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{"1h", " '60 Minutes' ", "PT1H", "01:00:00", "past hour", "Last 1 hour", "1 hour ago",
		"now() - interval '1 hour'", "最近1小时", "1h\u00a0", "1\u00a0hour", "过去\u30001小时"} {
		if got, err := ParseSpan(typed); got != time.Hour || err != nil {
			t.Errorf("%q: %v, %v", typed, got, err)
		}
	}
}

func TestRefusedSpanIsQuotedAsTyped(t *testing.T) {
	for _, typed := range []string{"P1M", "PT0S", "past month", "last", "15", "00:00:00"} {
		if got, err := ParseSpan(typed); err == nil || !strings.HasPrefix(err.Error(), `"`+typed+`"`) {
			t.Errorf("%q: %v, %v", typed, got, err)
		}
	}
}
