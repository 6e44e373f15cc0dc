package sqltext

import (
	"strings"
	"testing"
)

func TestAFactorThatBecomesADurationIsASlip(t *testing.T) {
	for sql, isSlip := range map[string]bool{
		"SELECT count(*) * 4 d FROM t": true, "SELECT n*60 M, v FROM t": true,
		"SELECT count(*) * 4 AS d FROM t": false, "SELECT n * 4d FROM t": false, "SELECT now() - 4 d FROM t": false, "SELECT n * 4 x FROM t": false,
	} {
		for _, dialect := range []Dialect{KWDB, PostgreSQL} {
			tokens, _ := Tokenize(sql, dialect)
			if tokens != nil && strings.Contains(tokens.Slip(), "length of time") != (isSlip && dialect == KWDB) {
				t.Errorf("%s, %s: %q", dialect, sql, tokens.Slip())
			}
		}
	}
}
