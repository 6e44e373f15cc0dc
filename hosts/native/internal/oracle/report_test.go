//go:build kwdb

package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"
)

type tally struct {
	outcomes       [failed + 1]int
	all, asWritten int
	took           time.Duration
}

func (t *tally) add(v verdict) {
	t.outcomes[v.outcome]++
	t.all++
	t.took += v.took
	if v.outcome <= wrong && v.wentAsWritten() {
		t.asWritten++
	}
}

// report counts verdicts, and prints the different failures as they come.
type report struct {
	mu       sync.Mutex
	started  time.Time
	total    tally
	families map[string]*tally
	// errorCounts counts refusals and failures by class.
	errorCounts map[string]int
	wrongSeeds  []int
	// shapes are the wrong answers that have been shown, and shrunk counts those that were shrunk to find them.
	shapes map[string]bool
	shrunk int
}

func newReport() *report {
	return &report{started: time.Now(), families: map[string]*tally{}, errorCounts: map[string]int{}, shapes: map[string]bool{}}
}

// count notes a verdict, and says whether it is worth shrinking and showing.
func (r *report) count(t trial, v verdict) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.families[t.family] = cmp.Or(r.families[t.family], &tally{})
	r.families[t.family].add(v)
	r.total.add(v)
	switch v.outcome {
	case right:
		return false
	case wrong:
		const shrunkForEachShown = 4
		r.wrongSeeds = append(r.wrongSeeds, t.seed)
		r.shrunk++
		return len(r.shapes) < *mostShown && r.shrunk <= shrunkForEachShown**mostShown
	default:
		r.errorCounts[v.class()]++
		return r.errorCounts[v.class()] == 1 && len(r.errorCounts) <= *mostShown
	}
}

// operandPattern finds the names, constants and comparisons in which queries of one shape differ.
var operandPattern = regexp.MustCompile(`(?:'[^']*')+|[<>=]+|[-$]?\b[a-z0-9][\w.]*\(?`)

func shapeOf(sql string) string {
	return operandPattern.ReplaceAllStringFunc(sql, func(operand string) string {
		if strings.HasSuffix(operand, "(") {
			return operand
		}
		return "_"
	})
}

func (r *report) show(t trial, v verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := v.statement
	if v.outcome == wrong {
		if r.shapes[shapeOf(s.sql)] {
			return
		}
		r.shapes[shapeOf(s.sql)] = true
	}
	fmt.Printf("\n%s: seed %d (%s) in %s: %.400s\n", strings.ToUpper(v.outcome.String()), t.seed, t.family, t.zone, v.reason)
	line := func(label, text string) { fmt.Printf("  %-7s %s\n", label, text) }
	line("sql", s.sql)
	if len(s.params) > 0 {
		line("params", fmt.Sprintf("%s", s.params))
	}
	if *showsTruth {
		line("truth", s.truthSQL)
	}
	if v.outcome == wrong {
		if v.got.sent != s.sql {
			line("sent", v.got.sent)
		}
		first, count, _ := expectedRange(s, v.want, v.rowCap)
		want := mapped(v.want.rows[first:first+count], func(cells []cell) []cell { return cells[:len(cells)-s.sortKeys] })
		line("got", fewRows(v.got.rows))
		line("want", fewRows(want))
	}
}

func fewRows(rows [][]cell) string {
	return fmt.Sprintf("%d rows: %.500s", len(rows), fmt.Sprint(rows[:min(len(rows), 4)]))
}

// conclude prints the totals, and fails the test if they are not good enough.
func (r *report) conclude(t *testing.T) {
	fmt.Println()
	for _, class := range slices.Sorted(maps.Keys(r.errorCounts)) {
		fmt.Printf("%5d %s\n", r.errorCounts[class], class)
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(columns, "\nfamily\tright\twrong\trefused\tfailed\tas written\tms a query\t")
	line := func(name string, counts *tally) {
		fmt.Fprintf(columns, "%s\t%d\t%d\t%d\t%d\t%d\t%.1f\t\n", name, counts.outcomes[right], counts.outcomes[wrong],
			counts.outcomes[refused], counts.outcomes[failed], counts.asWritten, counts.took.Seconds()*1000/float64(counts.all))
	}
	for _, name := range slices.Sorted(maps.Keys(r.families)) {
		line(name, r.families[name])
	}
	line("all", &r.total)
	_ = columns.Flush() // as with any print
	fmt.Printf("%d queries took %s.\n", r.total.all, time.Since(r.started).Round(time.Second))

	if r.total.all == 0 {
		t.Error("no seed was tried")
	}
	if slices.Sort(r.wrongSeeds); len(r.wrongSeeds) > 0 {
		t.Errorf("%d answers were wrong, first those of the seeds %v", len(r.wrongSeeds), r.wrongSeeds[:min(len(r.wrongSeeds), 50)])
	}
	if unanswered := r.total.outcomes[refused] + r.total.outcomes[failed]; unanswered*100 > r.total.all {
		t.Errorf("%d of %d queries were refused or failed, which is over 1%%", unanswered, r.total.all)
	}
}
