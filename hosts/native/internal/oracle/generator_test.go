package oracle

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

var (
	newest  = release.Parse("3.2.1")
	someDay = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
)

// printed is a world's script, and the trials of its first seeds.
func printed(firstSeed int, version release.Version) []string {
	w := newWorld(firstSeed, "oracle", version, someDay)
	lines := w.kwdbScript()
	for seed := firstSeed; seed < firstSeed+seedsInWorld; seed++ {
		t := newTrial(w, seed, 0)
		lines = append(lines, fmt.Sprint(t.zone, t.hasAutoLimit, t.query.statement()))
	}
	return lines
}

func TestASeedAlwaysGivesTheSameWorldAndQuery(t *testing.T) {
	first, other := printed(0, newest), printed(seedsInWorld, newest)
	mcptest.Equal(t, slices.Equal(first, printed(0, newest)), true)
	if shared := filtered(first, func(line string) bool { return slices.Contains(other, line) }); len(shared) > len(first)/20 {
		t.Errorf("two worlds share %d statements", len(shared))
	}
}

func TestAnOldVersionIsNotAskedForWhatItLacks(t *testing.T) {
	mcptest.Contains(t, strings.Join(printed(0, newest), "\n"), "FILL(")
	mcptest.Lacks(t, strings.Join(printed(0, release.Parse("2.2.2")), "\n"), "FILL(")
}

func TestPostgreSQLAnswersEveryFamilyOfQueries(t *testing.T) {
	uri := mcptest.Postgres(t, truthFunctions)
	postgres, withRows := connect(t, uri), map[string]int{}
	const seedsTried = 400
	for first := 0; first < 2*seedsInWorld; first += seedsInWorld {
		w := newWorld(first, "oracle", newest, time.Now())
		mcptest.Exec(t, uri, w.postgresScript()...)
		for seed := first; seed < first+seedsTried; seed++ {
			trial, want, err := decidedTrial(t.Context(), postgres, w, seed)
			if err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			withRows[trial.family] += min(len(want.rows), 1)
		}
	}
	for _, f := range families(newest) {
		if withRows[f.name] == 0 {
			t.Errorf("no query of the family %q found a row", f.name)
		}
	}
}
