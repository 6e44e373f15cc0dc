// Package tsquery decides how a statement that reads a time-series table is sent to KWDB.
//
// KWDB hands as much of a query as it can to its time-series engine, which answers many shapes wrongly and
// gives no error. Its relational engine is sound. So a query goes as written only in a shape that has been
// proved against an oracle. In any other, each time-series table is replaced by a proved query of it behind a
// fence, such as WITH ORDINALITY, through which KWDB pushes nothing. What can be neither is refused.
package tsquery

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Database is what a decision may ask about the place where the statement will run.
type Database struct {
	Release release.Version
	// Table defines what a name means. Of one that is not a time-series table, the columns may be left out.
	// A view that may read one needs its columns and its Definition, and a materialized view its Definition.
	Table func(path []string) (*schema.Table, error)
	// Zone is the connection's time zone.
	Zone func() (*time.Location, error)
	// Times runs a read that gives one row, and returns its times in ISO 8601, with "" for NULL. It reports false
	// if the read fails or gives anything else. It may be nil: the decision is then as right, but can be slower.
	Times func(sql string) ([]string, bool)

	// viewDepth counts the layers of views that have been replaced by their queries.
	viewDepth int
}

// Method is how a statement is sent. Later methods cost more.
type Method uint8

// The methods.
const (
	AsWritten  Method = iota
	Adjusted          // with small changes that keep it in the time-series engine
	Summarised        // the engine adds the readings up, and the rest is done behind the fence
	Fenced            // the readings themselves cross the fence
)

func (m Method) String() string {
	return [...]string{"as_written", "adjusted", "summarised", "fenced"}[m]
}

// Decision is the statement to send.
type Decision struct {
	SQL    string
	Method Method
	// Advice says in sentences what keeps a fenced statement off the fast path, and how to get back.
	Advice string
	// NeedsFreshPlan is set if the statement reads a time-series table. KWDB keeps a plan for the next run of the same
	// text, and running it can spoil it: the second run then loses its condition on time. So no text may be sent twice.
	NeedsFreshPlan bool
	// HasComputedBounds says that SQL holds times that Database.Times gave, so that it is right only now.
	HasComputedBounds bool
}

// Refusal says why no right answer can be had from a statement, and what to write instead.
type Refusal string

func (r Refusal) Error() string { return "refused: " + string(r) + "." }

// Decide takes the outline of a read or a write, and the values of its parameters. Its error is a Refusal,
// or one that db gave.
func Decide(statement *sqltext.Outline, params [][]byte, db Database) (Decision, error) {
	r := &rewriter{statement: statement, reading: statement.Reading(), params: params, db: db,
		tables: map[*sqltext.Source]*schema.Table{}, scansOf: map[*sqltext.Select][]*scan{}, outputsBySource: map[*sqltext.Source][]output{},
		computed: map[sqltext.Range]string{}, answers: map[string][]string{}, moved: map[sqltext.Range]bool{}, kinds: map[sqltext.Range]timeKind{}}
	if err := cmp.Or(r.checkRefresh(), r.findScans()); err != nil {
		return Decision{}, err
	}
	if views := r.viewsRead(); len(views) > 0 {
		return r.decideThrough(views)
	}
	if err := r.findDeviceLists(); err != nil {
		return Decision{}, err
	}
	if len(r.scans)+len(r.deviceLists) == 0 {
		return Decision{SQL: statement.String()}, nil
	}
	if err := r.checkDepth(); err != nil {
		return Decision{}, err
	}
	zone, err := db.Zone()
	if err != nil {
		return Decision{}, err
	}
	r.zone = newCalendar(zone)
	r.clocksChange = !r.zone.isSteady()
	if r.sendsAsProved() || r.computeBounds() && r.sendsAsProved() {
		return r.decision(), nil
	}
	switch changed, err := r.spellOut(); {
	case err != nil:
		return Decision{}, err
	case changed:
		return r.decideAnew()
	}
	err = r.putBehindFences()
	return r.decision(), err
}

func (r *rewriter) decision() Decision {
	if !r.edits.Empty() {
		r.method = max(r.method, Adjusted)
	}
	return Decision{SQL: r.edits.Text(r.statement.Range), Method: r.method, Advice: r.advice(), NeedsFreshPlan: true, HasComputedBounds: len(r.computed) > 0}
}

// rewriter is the state of one decision.
type rewriter struct {
	statement *sqltext.Outline
	reading   sqltext.Reading
	params    [][]byte
	db        Database
	zone      calendar
	// clocksChange says that the zone has had more than one offset.
	clocksChange bool

	tables map[*sqltext.Source]*schema.Table
	// changed stands for the table of an UPDATE or a DELETE.
	changed *sqltext.Source
	// scans are the places where the statement reads a time-series table.
	scans           []*scan
	scansOf         map[*sqltext.Select][]*scan
	deviceLists     []deviceList
	outputsBySource map[*sqltext.Source][]output
	// computed has the value of each bound on time that was asked for beforehand.
	computed map[sqltext.Range]string
	// answers are those that Database.Times gave about the readings.
	answers map[string][]string
	// moved are the conditions that a scan has taken behind its fence.
	moved map[sqltext.Range]bool
	// kinds has the type of each expression that has been asked about.
	kinds map[sqltext.Range]timeKind
	// conversions are the expressions that mendConversion has replaced.
	conversions []sqltext.Range
	// names are all the words of the statement, once mentions has needed them.
	names map[string]bool

	edits  sqltext.Edits
	method Method
	tips   []string
}

func (r *rewriter) putBehindFences() error {
	if err := r.findChangedTable(); err != nil {
		return err
	}
	for _, list := range r.deviceLists {
		list.fenceDevices()
	}
	for _, s := range r.scans {
		if err := s.shield(); err != nil {
			return err
		}
	}
	for _, block := range r.reading.Selects {
		if err := r.mendAboveFence(block); err != nil {
			return err
		}
	}
	r.shortenQualifiers(r.scans)
	r.keepColumnNames()
	return nil
}

// shield keeps the time-series engine from seeing more of the statement than has been proved.
func (s *scan) shield() error {
	_, hasProvedWindow := s.groupWindow()
	switch s.staysInEngine = hasProvedWindow || !s.block.Fill.Empty(); {
	case hasProvedWindow:
		s.rewordConditions()
	case s.staysInEngine:
		return s.checkFill()
	case !s.summarise() && !s.keepLatestOnly():
		s.fence()
	}
	return nil
}

// mendAboveFence makes the functions of a SELECT mean in the relational engine what they should.
func (r *rewriter) mendAboveFence(block *sqltext.Select) error {
	if slices.ContainsFunc(r.scansOf[block], func(s *scan) bool { return s.staysInEngine }) {
		return nil
	}
	r.mendTupleLookups(block.Where)
	// The values come last, as what is done to them goes around what the others wrote.
	return cmp.Or(r.mendPeriods(block), r.mendGapfill(block), r.orderFirstAndLast(block), r.keepColumnOrder(block), r.mendValues(block))
}

const maxTips = 3

func (r *rewriter) tip(text string) {
	if len(r.tips) < maxTips && !slices.Contains(r.tips, text) {
		r.tips = append(r.tips, text)
	}
}

func (r *rewriter) advice() string {
	if r.method != Fenced {
		return ""
	}
	return strings.Join(append([]string{"KWDB's time-series engine can answer a query of this shape wrongly, " +
		"so it only fetches the readings, and the slower relational engine does the rest."}, r.tips...), " ")
}
