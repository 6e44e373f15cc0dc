//go:build kwdb

package oracle

import (
	"crypto/rand"
	"flag"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

var (
	firstSeed = flag.Int("first", 0, "the first seed")
	seedCount = flag.Int("seeds", 1500, "how many seeds to try; every 1000 have a new world")
	workers   = flag.Int("workers", 2, "how many seeds to try at once")
	through   = flag.String("through", throughServer, "server: by read-query; bare: straight to KWDB, with no automatic LIMIT; "+
		"relational: as bare, on relational copies of the tables, which checks the oracle itself")
	onlyFamilies = flag.String("families", "", "try only the seeds whose family of queries matches this regular expression")
	mostShown    = flag.Int("show", 25, "how many different wrong answers to shrink and show")
	showsTruth   = flag.Bool("truth", false, "show PostgreSQL's SQL too")
	showsAll     = flag.Bool("trace", false, "print every query before it is sent")
	keepsWorlds  = flag.Bool("keep", false, "leave the worlds' databases in KWDB, and print their names")
)

const (
	throughServer     = "server"
	throughBare       = "bare"
	throughRelational = "relational"
)

// TestKWDBLiveOracle demands that no answer is wrong, and that at most one in a hundred is refused or fails.
func TestKWDBLiveOracle(t *testing.T) {
	if *through != throughServer && *through != throughBare && *through != throughRelational {
		t.Fatalf("-through must be %s, %s or %s", throughServer, throughBare, throughRelational)
	}
	root, postgres := kwdbtest.LiveURL(t), mcptest.Postgres(t, truthFunctions)
	version, totals := mcptest.Release(t, root), newReport()
	for from, end := *firstSeed, *firstSeed+*seedCount; from < end; {
		to := min(end, (from/seedsInWorld+1)*seedsInWorld)
		name := fmt.Sprintf("oracle_%d_%s", from/seedsInWorld, strings.ToLower(rand.Text()[:5]))
		ran := t.Run(fmt.Sprintf("seeds %d to %d", from, to-1), func(t *testing.T) {
			w := newWorld(from, name, version, time.Now())
			create(t, w, root, postgres)
			trySeeds(t, w, from, to, kwdbtest.WithDatabase(root, w.homeDatabase()), postgres, totals)
		})
		if !ran { // the node has gone, or the oracle is at fault
			break
		}
		from = to
	}
	totals.conclude(t)
}

func create(t *testing.T, w *world, root, postgres string) {
	if *keepsWorlds {
		fmt.Printf("The world stays in %s (the connection's database is %s). To remove it: %s\n",
			w.seriesDatabase(), w.homeDatabase(), strings.Join(w.dropScript(), "; "))
	} else {
		t.Cleanup(func() { mcptest.Exec(t, root, w.dropScript()...) })
	}
	if *through == throughRelational {
		mcptest.Exec(t, root, w.relationalScript()...)
	} else {
		mcptest.Exec(t, root, w.kwdbScript()...)
	}
	mcptest.Exec(t, postgres, w.postgresScript()...)
}

func trySeeds(t *testing.T, w *world, from, to int, kwdb, postgres string, totals *report) {
	wanted := regexp.MustCompile(*onlyFamilies)
	var servers map[serverKind]*mcptest.Client
	if *through == throughServer {
		servers = startServers(t, kwdb)
	}
	var taken atomic.Int64
	var group sync.WaitGroup
	judges := make([]*judge, *workers)
	for i := range judges {
		judges[i] = &judge{postgres: connect(t, postgres), kwdb: newBareKWDB(t, kwdb), servers: servers}
	}
	for _, j := range judges {
		group.Go(func() {
			for seed := from + int(taken.Add(1)) - 1; seed < to && !t.Failed(); seed = from + int(taken.Add(1)) - 1 {
				if !wanted.MatchString(newTrial(w, seed, 0).family) {
					continue
				}
				if err := j.try(t.Context(), w, seed, totals); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			}
		})
	}
	group.Wait()
}
