//go:build kwdb

package properties_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

var filteredTables = flag.Uint64("filtered-tables", 8, "tables for DELETEs and UPDATEs, of which each gets 60")

// A DELETE or UPDATE changes just the readings of which its WHERE is true, or nothing. If it is refused
// with statements to send instead, those run and do so.
func TestKWDBLiveAFilteredWriteChangesItsRowsOrIsRefused(t *testing.T) {
	root := kwdbtest.LiveURL(t)
	drop := func() { mcptest.Exec(t, root, "DROP DATABASE IF EXISTS mcp_filtered CASCADE") }
	drop()
	t.Cleanup(drop)
	mcptest.Exec(t, root, "CREATE TS DATABASE mcp_filtered")
	outcomes := map[string]int{}
	for n := range *filteredTables {
		t.Run(strconv.FormatUint(n, 10), func(t *testing.T) {
			table := newFilteredTable(t, kwdbtest.WithDatabase(root, "mcp_filtered"), n)
			for i := 0; i < 60 && !t.Failed(); i++ {
				outcomes[table.tryOne(i%4 == 0)]++
			}
		})
	}
	t.Log(outcomes)
	for _, outcome := range []string{"DELETE ran", "DELETE was replaced", "DELETE matched nothing", "UPDATE ran", "UPDATE was replaced"} {
		atLeast(t, 5, outcomes[outcome], outcome)
	}
}

type filteredTable struct {
	t        *testing.T
	name     string
	maker    filterMaker
	readings []reading
	client   *mcptest.Client
	direct   session
	// isOld is for KWDB 2, which fails on some sound statements, as on parameters after a DROP COLUMN.
	isOld bool
}

func newFilteredTable(t *testing.T, uri string, n uint64) *filteredTable {
	random := rand.New(rand.NewPCG(*seed, n))
	zone, err := time.LoadLocation(oneOf(random, "UTC", "Asia/Shanghai", "America/New_York", "Asia/Kolkata", "Europe/Berlin"))
	mcptest.Must(t, err)
	precision := oneOf(random, 3, 3, 6, 9)
	f := &filteredTable{t: t, name: fmt.Sprint("t", n), client: mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", zone.String()))}
	f.maker = filterMaker{Rand: random, zone: zone, unit: time.Duration(math.Pow10(9 - precision))}
	midnight := time.Date(2026, 3, 7, 0, 0, 0, 0, zone) // New York's clocks change a day later
	f.maker.times = []time.Time{midnight, midnight.Add(f.maker.unit), midnight.AddDate(0, 0, 1), midnight.AddDate(0, 0, 2), midnight.AddDate(0, 1, 0).Add(-f.maker.unit)}
	for _, at := range f.maker.times {
		f.readings = append(f.readings, reading{at: at})
	}
	var definitions, names []string
	for _, i := range random.Perm(len(primaryTags))[:1+n%4] {
		tag := primaryTags[i]
		f.maker.tags, names, definitions = append(f.maker.tags, tag), append(names, tag.name), append(definitions, tag.name+" "+tag.sqlType+" NOT NULL")
		var more []reading
		for _, r := range f.readings {
			for _, value := range tag.stored {
				more = append(more, reading{r.at, append(slices.Clone(r.tags), value)})
			}
		}
		f.readings = more
	}
	f.direct, f.isOld = connect(t, uri), !mcptest.Release(t, uri).Has(release.StrictGrammar)
	t.Cleanup(func() { mcptest.Exec(t, uri, "DROP TABLE "+f.name) })
	f.query(fmt.Sprintf("CREATE TABLE %s (ts TIMESTAMPTZ(%d) NOT NULL, gone INT4, id INT4) TAGS (%s, mark INT4, kept INT4) PRIMARY TAGS (%s)",
		f.name, precision, strings.Join(definitions, ", "), strings.Join(names, ", ")))
	if random.IntN(2) == 0 { // a column's id is then not its position
		f.query("ALTER TABLE " + f.name + " DROP COLUMN gone")
	}
	return f
}

func (f *filteredTable) query(sql string) [][][]byte {
	results, err := f.direct.conn.Exec(f.t.Context(), sql).ReadAll()
	if err != nil {
		f.t.Fatalf("%.300s: %v", sql, err)
	}
	return results[0].Rows
}

// marks gives the tag mark of each stored reading, by its index.
func (f *filteredTable) marks() map[int]string {
	marks := map[int]string{}
	for _, row := range f.query("SELECT id, mark, kept FROM " + f.name) {
		id, _ := strconv.Atoi(string(row[0]))
		marks[id] += string(row[1])
		mcptest.Equal(f.t, string(row[2]), "5")
	}
	return marks
}

func (f *filteredTable) refill() {
	marks, columns := f.marks(), "ts, id, mark, kept"
	for _, tag := range f.maker.tags {
		columns += ", " + tag.name
	}
	var rows []string
	for id, r := range f.readings {
		row := fmt.Sprintf("('%s', %d, 0, 5", r.at.UTC().Format(time.RFC3339Nano), id)
		for i, value := range r.tags {
			row += ", " + f.maker.tags[i].literal(value)
		}
		if marks[id] == "" {
			rows = append(rows, row+")")
		}
	}
	if rows != nil {
		f.query("INSERT INTO " + f.name + " (" + columns + ") VALUES " + strings.Join(rows, ", "))
	}
}

func (f *filteredTable) tryOne(updates bool) (outcome string) {
	f.refill()
	m, want := f.maker, f.marks()
	m.usesParams = m.IntN(2) == 0
	verb, head, mark := "DELETE", "DELETE FROM "+f.name, ""
	if updates {
		mark = strconv.Itoa(1 + m.IntN(1e6))
		verb, head = "UPDATE", "UPDATE "+f.name+" SET mark = "+m.value(&mark, mark)
	}
	var where condition
	if m.IntN(2) == 0 {
		where = m.everyday(updates)
	} else {
		where = m.wild(2, updates)
	}
	if strings.HasPrefix(where.sql, "(") && m.IntN(5) > 0 {
		where.sql = where.sql[1 : len(where.sql)-1]
	}
	sql, more, isAlone := m.wrap(head + " WHERE " + where.sql)
	answer := f.client.Write(sql, more...)
	_, instead, isReplaced := strings.Cut(answer.Text, "Send this instead:\n")
	switch {
	case isReplaced:
		outcome = " was replaced"
		if again := f.client.Write(instead); again.IsError {
			f.t.Errorf("%s %s\n%s\n%s", sql, more, instead, again.Text)
		}
	case strings.Contains(answer.Text, "matches 0 rows"):
		outcome = " matched nothing"
	case strings.Contains(answer.Text, "refused: "):
		outcome, where.holds = " was refused", func(reading) bool { return false }
	case answer.IsError && f.isOld:
		outcome, where.holds = " failed", func(reading) bool { return false }
	default:
		answer.OK()
		outcome = " ran"
	}
	matched := 0
	for id, r := range f.readings {
		if !where.holds(r) {
			continue
		}
		if matched, want[id] = matched+1, mark; !updates {
			delete(want, id)
		}
	}
	if got := f.marks(); fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Errorf("in %s: %s %s\n%s\n got %v\nwant %v", m.zone, sql, more, answer.Text, got, want)
	} else if !answer.IsError && isAlone && !updates && answer.Table().AffectedRows != int64(matched) {
		f.t.Errorf("%s %s removed %d readings: %s", sql, more, matched, answer.Text)
	}
	return verb + outcome
}

// wrap sends the statement by itself, in a script, under PREPARE or under EXPLAIN ANALYZE.
func (m *filterMaker) wrap(statement string) (sql string, more []string, isAlone bool) {
	switch way := m.IntN(6); {
	case way == 0 && m.params != nil:
		return "PREPARE p AS " + statement + "; EXECUTE p(" + strings.Join(m.literals, ", ") + ")", nil, false
	case m.params != nil:
		params, _ := json.Marshal(m.params)
		return statement, []string{`"params":` + string(params)}, true
	case way == 0:
		return "PREPARE p AS " + statement + "; EXECUTE p", nil, false
	case way == 1:
		return "SELECT 1; " + statement, nil, false
	case way == 2:
		return "EXPLAIN ANALYZE " + statement, nil, false
	}
	return statement, nil, true
}
