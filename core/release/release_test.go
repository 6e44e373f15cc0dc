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
