package series_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/series"
)

func TestMain(m *testing.M) { mcptest.Main(m) }

const (
	postgresFleet = "CREATE TABLE fleet (ts timestamptz, v int, site text, meter int); INSERT INTO fleet VALUES "
	kwdbFleet     = "CREATE TABLE fleet (ts TIMESTAMPTZ NOT NULL, v INT4) TAGS (site VARCHAR(8) NOT NULL, meter INT4 NOT NULL) PRIMARY TAGS (site, meter)"
)

var (
	start  = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	oneDay = scope.Request{Since: "2026-03-02", Until: "2026-03-03", DeviceColumns: []string{"site", "meter"}}
)

// randomFleet gives shuffled rows of (ts, v, site, meter), and each device's minutes and values in their order.
// Sites share the numbers of their meters, and a few devices have many more rows than the rest.
func randomFleet(sites ...string) (rows string, truth map[string]string) {
	random := rand.New(rand.NewPCG(1, 1))
	var all []string
	truth = map[string]string{}
	for _, site := range sites {
		literal, name := "'"+strings.ReplaceAll(site, "'", "''")+"'", `"`+site+`"`
		if site == "NULL" {
			literal, name = site, "null"
		}
		for _, meter := range random.Perm(14)[:2+random.IntN(10)] {
			for minute := range []int{1, 3, 8, 20, 150}[random.IntN(5)] {
				value := random.IntN(1000)
				all = append(all, fmt.Sprintf("('%s', %d, %s, %d)", start.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339), value, literal, meter))
				truth[fmt.Sprintf(`{"site":%s,"meter":%d}`, name, meter)] += fmt.Sprintf("%d:%d ", minute, value)
			}
		}
	}
	random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return strings.Join(all, ", "), truth
}

// opener gives what opens the table fleet.
func opener(t *testing.T, uri string) func(scope.Request) *series.Source {
	ctx := t.Context()
	tenants, err := database.Open(database.Options{DefaultURI: uri, MaxConnections: 2})
	mcptest.Must(t, err)
	t.Cleanup(tenants.Close)
	tenant, err := tenants.For("")
	mcptest.Must(t, err)
	cat, err := catalog.Open(ctx, tenant)
	mcptest.Must(t, err)
	table, _, err := cat.Stored(ctx, []string{"fleet"})
	mcptest.Must(t, err)
	query := func(ctx context.Context, sql string, sink result.Sink) error {
		return tenant.Scan(ctx, sql, nil, sink)
	}
	return func(choice scope.Request) *series.Source {
		source, err := series.Open(ctx, table, choice, 0, time.UTC, query)
		mcptest.Must(t, err)
		return source
	}
}

// checkEveryRowComesOnce reads the table in small batches, and in calls that each stop after a few devices.
func checkEveryRowComesOnce(t *testing.T, uri, where string, truth map[string]string) {
	const devicesPerCall = 9
	ctx, open, choice := t.Context(), opener(t, uri), oneDay
	choice.Where = where
	got, parts := map[string]string{}, 0
	for calls := 0; calls == 0 || choice.Resume != ""; calls++ {
		fleet, err := open(choice).List(ctx, series.Request{Columns: []string{"v"}})
		mcptest.Must(t, err)
		fleet.SetBatchCells(128)
		done := 0
		progress, err := fleet.Read(ctx, func(s *readings.Series) error {
			if done == devicesPerCall {
				return readings.ErrFull
			}
			for i, at := range s.Times {
				got[string(s.Name)] += fmt.Sprintf("%.0f:%.0f ", time.Unix(0, at).Sub(start).Minutes(), s.Columns[0].Values[i])
			}
			if s.More {
				parts++
			} else {
				done++
			}
			return nil
		}, nil)
		mcptest.Must(t, err)
		mcptest.Equal(t, progress.DevicesBefore, calls*devicesPerCall)
		mcptest.Equal(t, progress.DevicesBefore+progress.DevicesDone+progress.DevicesLeft, len(truth))
		choice.Resume = progress.Resume
	}
	for device, want := range truth {
		mcptest.Equal(t, device+got[device], device+want)
	}
	mcptest.Above(t, parts, 0)
}

func TestEveryRowComesOnce(t *testing.T) {
	rows, truth := randomFleet("a", "B", "it's", "北", "", "NULL")
	checkEveryRowComesOnce(t, mcptest.Postgres(t, postgresFleet+rows), "", truth)
}

// Meter 1 reports in the window, 2 stopped before it, 3 is silent in it, and 4 was put in after it.
const comingsAndGoings = `('2026-03-02 12:00:00+00', 1, 'a', 1), ('2026-03-05 00:00:00+00', 1, 'a', 1), ('2026-02-01 00:00:00+00', 1, 'a', 2),
	('2026-01-01 00:00:00+00', 1, 'a', 3), ('2026-02-02 00:00:00+00', 1, 'a', 3), ('2026-03-05 00:00:00+00', 1, 'a', 3), ('2026-03-05 00:00:00+00', 1, 'a', 4)`

func checkDevicesAreListed(t *testing.T, uri string) {
	fleet, err := opener(t, uri)(oneDay).List(t.Context(), series.Request{Columns: []string{"v"}})
	mcptest.Must(t, err)
	var got []string
	for _, d := range fleet.All() {
		got = append(got, fmt.Sprintf("%s %d %s", d.Key[1], d.Rows, d.Last.Format(time.DateOnly)))
	}
	mcptest.Equal(t, strings.Join(got, "; "), "1 1 0001-01-01; 2 0 2026-02-01; 3 0 2026-02-02")
}

func TestADeviceIsListedOnceItHasBegun(t *testing.T) {
	checkDevicesAreListed(t, mcptest.Postgres(t, postgresFleet+comingsAndGoings))
}

func TestKWDBADeviceIsListedOnceItHasBegun(t *testing.T) {
	checkDevicesAreListed(t, mcptest.KWDB(t, "mcp_listed", kwdbFleet, "INSERT INTO fleet VALUES "+comingsAndGoings))
}

func TestKWDBEveryRowComesOnce(t *testing.T) {
	rows, truth := randomFleet("a", "B", "it's", "北")
	uri := mcptest.KWDB(t, "mcp_batches", kwdbFleet, "INSERT INTO fleet VALUES "+rows+", ('2026-03-02 00:00:00+00', 1, 'other', 1)")
	checkEveryRowComesOnce(t, uri, "site <> 'other'", truth)
}

// A third of the devices report in the window, a third stopped before it, and a third were put in after it.
func TestKWDBALargeFleetIsCountedAsFarAsItIsRead(t *testing.T) {
	const devicesPerCall = 45
	var rows, want, got []string
	for n := range 180 {
		site, meter := string(rune('a'+n/25)), n%25
		rows = append(rows, fmt.Sprintf("('2026-03-0%d 01:00:00+00', 1, '%s', %d)", []int{2, 1, 5}[n%3], site, meter))
		if n%3 < 2 {
			want = append(want, fmt.Sprintf("%s%d:%d", site, meter, 1-n%3))
		}
	}
	open := opener(t, mcptest.KWDB(t, "mcp_counted", kwdbFleet, "INSERT INTO fleet VALUES "+strings.Join(rows, ", ")))
	for choice := oneDay; len(got) == 0 || choice.Resume != ""; {
		source, before := open(choice), len(got)
		source.CountAsLarge()
		fleet, err := source.List(t.Context(), series.Request{Columns: []string{"v"}, Tags: source.Devices})
		mcptest.Must(t, err)
		progress, err := fleet.Read(t.Context(), func(s *readings.Series) error {
			if len(got)-before == devicesPerCall {
				return readings.ErrFull
			}
			got = append(got, fmt.Sprintf("%s%s:%d", s.Key[0], s.Key[1], len(s.Times)))
			return nil
		}, func() float64 { return float64(len(got)-before) / devicesPerCall })
		mcptest.Must(t, err)
		mcptest.Equal(t, progress.DevicesBefore, before)
		mcptest.Equal(t, progress.LeftAreUncounted, len(got) < len(want))
		mcptest.Above(t, progress.DevicesLeft, len(want)-len(got)-1)
		choice.Resume = progress.Resume
	}
	mcptest.Equal(t, strings.Join(got, " "), strings.Join(want, " "))
}

func TestKWDBDevicesThatBeginLaterArePassedInFewQueries(t *testing.T) {
	rows := []string{"('2026-03-02 01:00:00+00', 1, 'a', 500)"}
	for meter := range 500 {
		rows = append(rows, fmt.Sprintf("('2026-03-05 01:00:00+00', 1, 'a', %d)", meter))
	}
	source := opener(t, mcptest.KWDB(t, "mcp_later", kwdbFleet, "INSERT INTO fleet VALUES "+strings.Join(rows, ", ")))(oneDay)
	source.CountAsLarge()
	query, queries := source.Query, 0
	source.Query = func(ctx context.Context, sql string, sink result.Sink) error { queries++; return query(ctx, sql, sink) }
	fleet, err := source.List(t.Context(), series.Request{Columns: []string{"v"}, Tags: source.Devices})
	mcptest.Must(t, err)
	progress, err := fleet.Read(t.Context(), func(*readings.Series) error { return nil }, func() float64 { return 0 })
	mcptest.Must(t, err)
	mcptest.Equal(t, progress.DevicesDone, 1)
	mcptest.Above(t, 15, queries)
}
