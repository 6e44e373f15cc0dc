package summary

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
)

const (
	// maxCells bounds the sums that are held, at about 30 MiB.
	maxCells = 400_000
	// metadataBytes is kept from the rows for the events, the named devices and the notice.
	metadataBytes             = 5000
	timestamptzOID, float8OID = 1184, 701
)

// Layout is the shape of an answer.
type Layout struct {
	// Tags are the columns of by, and State is the column that is measured.
	Tags  []result.Column
	State result.Column
	// ByDevice says that the tags tell every device apart, so that each device's rows are final.
	ByDevice bool
	Format   result.Format
	Budget   result.Budget
}

// Answer gathers a fleet's devices into the rows of summarize-series.
type Answer struct {
	plan    *Plan
	layout  Layout
	current *Device
	events  Events
	// groups are by their tags. They stay empty if the layout is by device.
	groups map[string]*group
	cells  int
	// rows have been seen to fit the trial table.
	rows                   [][][]byte
	trial                  *result.TableSink
	truncated, hasEstimate bool
}

type group struct {
	*Totals
	tags [][]byte
}

// NewAnswer starts an answer.
func (p *Plan) NewAnswer(layout Layout) *Answer {
	a := &Answer{plan: p, layout: layout, groups: map[string]*group{}, current: p.NewDevice()}
	a.trial = a.newTable(partialValue)
	return a
}

// A sum over a part of the fleet gets another name, so that no one can take it for the whole.
const wholeValue, partialValue = "value", "partial_value"

func (a *Answer) newTable(valueName string) *result.TableSink {
	columns := append([]result.Column{{Name: "period", OID: timestamptzOID}}, a.layout.Tags...)
	if a.plan.measure == TimeInState {
		columns = append(columns, result.Column{Name: "state", OID: a.layout.State.OID})
	}
	table := &result.TableSink{Format: a.layout.Format, Budget: a.layout.Budget}
	table.Budget.Bytes -= min(metadataBytes, table.Budget.Bytes/4)
	table.Begin(append(columns, result.Column{Name: valueName, OID: float8OID}, result.Column{Name: "coverage", OID: float8OID}))
	return table
}

// Add takes a device's readings, or a part of them. It returns readings.ErrFull if the device's rows no longer fit.
func (a *Answer) Add(part *readings.Series) error {
	d := a.current
	if d.Add(part); d.size()+a.cells > maxCells {
		return fmt.Errorf("there are over %d sums to keep; give a longer every, a shorter window, fewer tags in by, or where", maxCells/2)
	}
	if part.More {
		return nil
	}
	if d.clashes > max(d.taken/4, 1) { // a few are corrections
		return fmt.Errorf("the device %s has several values for each time; give device_columns that tell the devices apart", part.Name)
	}
	a.current = a.plan.NewDevice()
	switch before := len(a.rows); {
	case !a.layout.ByDevice:
		a.addToGroup(part.Tags, d.Totals)
	case a.addRows(part.Tags, d.Totals):
	case before > 0:
		a.rows = a.rows[:before]
		return readings.ErrFull
	default: // no call could hold this device's rows
		a.truncated = true
	}
	a.events.merge(part.Name, d.Events)
	a.hasEstimate = a.hasEstimate || d.hasEstimate
	return nil
}

// Filled is the share of the answer's room that is used.
func (a *Answer) Filled() float64 { return a.trial.Filled() }

func (a *Answer) addToGroup(tags [][]byte, device *Totals) {
	key := string(result.AppendKey(nil, tags))
	g := a.groups[key]
	if g == nil {
		g = &group{a.plan.newTotals(0), tags}
		a.groups[key] = g
	}
	a.cells -= g.size()
	g.merge(device)
	a.cells += g.size()
}

// addRows reports whether all of them fitted.
func (a *Answer) addRows(tags [][]byte, totals *Totals) bool {
	for r := range totals.Rows() {
		row := append([][]byte{r.Period.AppendFormat(nil, time.DateTime+".999999999-07:00")}, tags...)
		if a.plan.measure == TimeInState {
			row = append(row, []byte(r.State))
		}
		var value []byte
		if r.Value != nil {
			value = strconv.AppendFloat(nil, *r.Value, 'f', -1, 64)
		}
		row = append(row, value, strconv.AppendFloat(nil, r.Coverage, 'f', -1, 64))
		if !a.trial.Add(row) {
			return false
		}
		a.rows = append(a.rows, row)
	}
	return true
}

// Metadata is what an answer says beside its rows.
type Metadata struct {
	RowCount    int       `json:"row_count"`
	Truncated   bool      `json:"truncated"`
	Since       time.Time `json:"since"`
	Until       time.Time `json:"until"`
	Zone        string    `json:"time_zone"`
	DeviceCount int       `json:"device_count"`
	readings.Progress
	Events
	Notice string `json:"notice,omitempty"`
}

// Envelope ends the answer, in the form of read-query's. It also gives the number of rows.
func (a *Answer) Envelope(progress readings.Progress, notices []string) (envelope []byte, rows int, err error) {
	a.addGroups()
	valueName := wholeValue
	if !a.layout.ByDevice && !progress.IsWhole() {
		valueName = partialValue
		notices = append(notices, "partial_value is the sum over this call's devices alone: add up the calls for the whole.")
	}
	table := a.newTable(valueName)
	for _, row := range a.rows {
		table.Add(row)
	}
	m := Metadata{
		RowCount: len(a.rows), Truncated: a.truncated || progress.DevicesLeft > 0, Since: a.plan.timeOf(a.plan.start), Until: a.plan.timeOf(a.plan.end),
		Zone: a.plan.zone.String(), DeviceCount: progress.DevicesDone, Progress: progress, Events: a.events,
		Notice: strings.TrimSpace(strings.Join(slices.Concat([]string{progress.Notice()}, notices, a.notices()), " ")),
	}
	envelope, err = result.Shrink(a.layout.Budget.Bytes, func() ([]byte, error) {
		metadata, err := result.Marshal(m)
		data := slices.Concat(table.AppendMembers([]byte(`{"result_type":"table",`)), []byte(`,"metadata":`), metadata, []byte("}"))
		return result.WrapData("query_result", data), err
	}, func(int) bool { return dropLast(&m.First) || dropLast(&m.Silent.First) || dropLast(&m.NullOnly.First) })
	return envelope, len(a.rows), err
}

func dropLast[T any](list *[]T) bool {
	if len(*list) == 0 {
		return false
	}
	*list = (*list)[:len(*list)-1]
	return true
}

func (a *Answer) addGroups() {
	groups := slices.SortedFunc(maps.Values(a.groups), func(x, y *group) int { return result.CompareRows(a.layout.Tags, x.tags, y.tags) })
	for _, g := range groups {
		if a.truncated = !a.addRows(g.tags, g.Totals); a.truncated {
			return
		}
	}
}

func (a *Answer) notices() (notices []string) {
	if a.truncated {
		notices = append(notices, fmt.Sprintf("More rows exist than the %d shown; give a longer every, a shorter window, or where.", len(a.rows)))
	}
	if len(a.rows) == 0 && !a.truncated {
		return append(notices, "Nothing was measured: too few readings match. If the data is historical, set since and until to its time.")
	}
	if a.plan.cutsAPeriod() {
		notices = append(notices, "The window holds only a part of its first or last period, as coverage shows.")
	}
	if a.hasEstimate {
		notices = append(notices, "Gaps were bridged, so a value whose coverage is under 1 may be partly an estimate.")
	}
	if a.events.Counts[Jump] > 0 {
		notices = append(notices, "A jump is not counted. If there are many, the column may not be a counter: integral sums a rate.")
	}
	if a.events.Counts[Leap] > 0 {
		notices = append(notices, "A leap is counted as use; subtract it if the meter was replaced or corrected then.")
	}
	return notices
}
