package database

import (
	"cmp"
	"testing"
	"time"
)

func TestAnOldOffsetGetsItsSecondsBack(t *testing.T) {
	for _, c := range []struct{ region, printed, want string }{
		{"Asia/Shanghai", "1890-01-01 08:05:43.5+08:05", "1890-01-01 08:05:43.5+08:05:43"},
		{"Asia/Shanghai", "1900-12-31 23:59:59+08:05", "1900-12-31 23:59:59+08:05:43"},
		{"Asia/Shanghai", "0044-03-15 20:05:43+08:05 BC", "0044-03-15 20:05:43+08:05:43 BC"},
		{"Africa/Monrovia", "1970-12-31 23:15:30-00:44", "1970-12-31 23:15:30-00:44:30"},
		{"Asia/Shanghai", "1890-01-01 08:00:00+08:00", ""}, // as a time-series table prints it
		{"Asia/Shanghai", "1950-01-01 08:00:00+08:00", ""},
		{"Asia/Shanghai", "12026-01-01 08:00:00+08:00", ""},
		{"Asia/Shanghai", "infinity", ""},
	} {
		region, err := time.LoadLocation(c.region)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(withOffsetSeconds([]byte(c.printed), region)); got != cmp.Or(c.want, c.printed) {
			t.Errorf("%s in %s became %s", c.printed, c.region, got)
		}
	}
}
