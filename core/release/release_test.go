package release_test

import (
	"testing"

	"kwdb-mcp-server/core/release"
)

func TestWhatAVersionIsAndHas(t *testing.T) {
	type traits struct{ tooOld, untried, milliseconds, distribution bool }
	for text, want := range map[string]traits{
		"V2.0.3.2": {tooOld: true},
		"2.1.0":    {tooOld: true},
		"KaiwuDB V2.2.2 (x86_64-linux-gnu, built 2026/03/01, go1.21.13)": {},
		"v3.0":        {milliseconds: true},
		"3.2.9-beta":  {milliseconds: true, distribution: true},
		"V3.10.0":     {untried: true, milliseconds: true, distribution: true},
		"development": {untried: true, milliseconds: true, distribution: true},
	} {
		v := release.Parse(text)
		if got := (traits{v.IsTooOld(), v.IsUntried(), v.Has(release.MillisecondCasts), v.Has(release.Distribution)}); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestSyntaxThatAVersionLacksIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"2.2.2", "SELECT Quantile(v, 0.5) FROM r", "quantile() needs KWDB 3.1 or later, and this is 2.2.2."},
		{"3.1.0", "SELECT v FROM r FILL(NEXT)", "FILL needs KWDB 3.2 or later, and this is 3.1.0."},
		{"3.1.0", "SELECT quantile(v, 0.5), fill FROM r", ""},
		{"3.2.1", "CREATE SPARSE TABLE s (ts TIMESTAMPTZ)", "A sparse table needs KWDB 3.2.2 or later, and this is 3.2.1."},
		{"3.2.2", "CREATE PIPE p FOR TABLE t", "A pipe needs KWDB 3.3 or later, and this is 3.2.2."},
		{"3.3.0", "CREATE PUBLICATION p FOR TABLE t", ""},
		{"2.2.2", "SELECT 'create stream'", ""},
	} {
		if got := release.Parse(c[0]).Lacks(c[1]); got != c[2] {
			t.Errorf("%s on %s: %q", c[1], c[0], got)
		}
	}
}
