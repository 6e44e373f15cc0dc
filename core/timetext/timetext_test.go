package timetext

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

// Each reader gives text to compare, or its error after a "!".
func TestSpellings(t *testing.T) {
	east := time.FixedZone("", 8*60*60)
	now := time.Date(2026, 3, 20, 1, 0, 0, 0, east)
	show := func(text string, err error) string {
		if err != nil {
			return "!" + err.Error()
		}
		return text
	}
	span := func(typed string) string {
		d, err := ParseSpan(typed)
		return show(d.String(), err)
	}
	moment := func(typed string) string {
		m, err := ParseMoment(typed)
		return show(m.At(now, east).In(east).Format("2006-01-02 15:04:05.999999999"), err)
	}
	zone := func(typed string) string {
		location, err := ParseZone(typed, time.LoadLocation)
		if err != nil {
			return show("", err)
		}
		_, offset := now.In(location).Zone()
		return FormatOffset(offset)
	}
	literal := func(text string) string {
		if at, ok := ParseLiteral(text, east); ok {
			return at.In(east).Format(time.DateTime)
		}
		return "refused"
	}
	for _, c := range []struct {
		read func(string) string
		// typed is the spellings, separated by bars.
		want, typed string
	}{
		{span, "1h0m0s", "1h|+1h|1.h| '60 Minutes' |60M|PT1H|01:00:00|past hour|Last 1 hour|1 hour ago|now() - interval '1 hour'|最近1小时|1\u00a0hour|过去\u30001小时|１ｈ|hourly"},
		{span, "15m0s", "15m|every 15 min|900s|0.25h|.25h|每15分钟"},
		{span, "168h0m0s", "1w| 7D |168h|6d24h|P1W"},
		{span, "570.001002ms", "0.57s1us2ns|570ms1µs2ns"},
		{span, "2000000h0m0s", "2000000h"},
		{span, "!is not a length of time above zero", "|15|0|0s|PT0S|00:00:00|-5m|d|last|1h0|P1M|1 month|1y"},
		{span, "!is over 292 years", "999999999d|1e999s"},
		{moment, "2026-03-13 00:00:00", "2026-03-13|20260313|2026年3月13日|13.03.2026|03/13/2026|Mar 13, 2026|2026-03-13+08|2026-03-12 24:00|2026-03-12 24:00:00|46094|２０２６／３／１３"},
		{moment, "2026-03-13 08:15:00", "2026/3/13 8:15|'2026-03-13 08:15:00+08'|2026-03-13T00:15:00Z|2026-03-12 20:45 -0330|20260313T001500Z|202603130815|" +
			"2026年3月13日T08:15|2026年3月13日 上午8:15|Fri, 13 Mar 2026 00:15:00 GMT|1773360900|1773360900000|1773360900000000000|46094.34375|2026-03-13 08:15:00.0000000001"},
		{moment, "2026-03-13 08:15:00.000000001", "2026-03-13T00:15:00.000000001Z|1773360900.000000001"},
		{moment, "2026-03-13 01:00:00", "7d|-7d|7 days ago|last week|now() - interval '7 days'"},
		{moment, "2026-03-20 01:00:00", "now|NOW()"},
		{moment, "2026-03-20 00:00:00", "today|今天"},
		{moment, "2026-03-19 00:00:00", "Yesterday|昨天"},
		{moment, "!could be day first or month first", "05/01/2026"},
		{moment, "!has a year of two digits", "13/03/26"},
		{moment, "!is not a time", "|7|+7d|-1773360900|2026-02-30|2026-05-01 25:00|2026-05-01 24:01|2026-02-29 24:00|2026-05-01 08:00-17:00|2026-05-01'; --"},
		{zone, "+08:00", "8| 8|+8|08:00|+08:00|+0800|GMT+8|utc +8|UTC8|Asia/Shanghai"},
		{zone, "-05:30", "-530|-5:30|-0530|GMT-05:30"},
		{zone, "+08:05:43", "+08:05:43|+080543"},
		{zone, "+00:00", "Z|utc|UTC|GMT|0|-0"},
		{zone, "!is not known", "16|+08:60|+08:5|Local|Mars/Olympus"},
		{literal, "2026-03-13 08:00:00", "2026-03-13 08:00| 2026/3/13  8:00:00 |2026-03-13T00:00:00Z|2026-03-13 UTC|2026-03-13 01:00+0100"},
		{literal, "refused", "2026-03-12 24:00|20260313|1773360900|13.03.2026|today|2026-03-13t08:00|2026-03-13 08:00 GMT|2026-03-13 08:00+8|2026-03-13 08:00:00.0000000001|2026-02-30"},
	} {
		for typed := range strings.SplitSeq(c.typed, "|") {
			want := c.want
			cause, isRefusal := strings.CutPrefix(want, "!")
			if isRefusal {
				want = `!"` + typed + `" ` + cause
			}
			if got := c.read(typed); got != want && (!isRefusal || !strings.HasPrefix(got, want)) {
				t.Errorf("%q: got %s, want %s", typed, got, want)
			}
		}
	}
}
