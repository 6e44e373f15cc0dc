package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/timetext"
)

// unpivot makes a row of each cell under some headings.
type unpivot struct {
	// valueColumn takes the cell, and headingColumn its heading.
	valueColumn, headingColumn string
	// clocks has a time of day for each heading, if they are added to the row's date.
	clocks []timeOfDay
}

// clockOfHeading reads "08:15", or the start of "08:15-08:30".
func clockOfHeading(heading string) (clock timeOfDay, ok bool) {
	text := []byte(heading)
	if at := bytes.IndexAny(text, "-–~～"); at > 0 {
		text = trimSpace(text[:at])
	}
	return parseClock(text)
}

func isClockHeading(heading string) bool { _, ok := clockOfHeading(heading); return ok }

// unpivotRest gives the headings that name no column to the unpivoted one.
func (p *placing) unpivotRest(column string) error {
	rest := p.unknown()
	headings := p.headingsAt(rest)
	switch {
	case p.isFilled(column):
		return fmt.Errorf("unpivot: %.60q is filled already; name the column that takes the values under the other headings", column)
	case len(rest) == 0:
		return fmt.Errorf("unpivot: no heading is left to hold the values of %.60q", column)
	}
	u, timeColumn := &unpivot{valueColumn: column}, p.table.TimeColumn()
	others := lists.Filter(headings, func(heading string) bool { return !isClockHeading(heading) })
	span := fmt.Sprintf("The headings %.40q to %.40q (%d)", headings[0], headings[len(headings)-1], len(headings))
	switch {
	case len(others) == 0 && !p.isFilled(timeColumn):
		return errors.New(`unpivot: the headings are times of day, and nothing gives their date; map it, as in columns: ["Day=` + timeColumn + `"], or give it with set`)
	case len(others) == 0:
		u.headingColumn = timeColumn
		p.note("%s are times of day, which are added to each row's date.", span)
		u.clocks = p.clocksOf(headings)
	case len(others) < len(headings):
		return fmt.Errorf(`unpivot: some headings are times of day, but not %s. Map each to a column, or leave it out, as in columns: ["%.60s="]. Columns not yet filled: %s`,
			quotedList(others), others[0], quotedList(p.free(column)))
	default:
		missing := p.missingKeys(column)
		if len(missing) != 1 {
			return fmt.Errorf("unpivot: the headings %s are no times of day, so they must be the values of the one key column or primary tag that nothing else fills. Not filled are: %s. Give any other with set or columns",
				quotedList(headings), quotedList(missing))
		}
		u.headingColumn = missing[0]
		p.note("%s are values of %.60q.", span, u.headingColumn)
	}
	for _, position := range rest {
		p.Mapping[position].isUnpivoted = true
		p.fill(position, column)
	}
	p.filledBy[u.headingColumn], p.unpivot = append(p.filledBy[u.headingColumn], -1), u
	return nil
}

// clocksOf lets the headings run on past midnight, as in "23:45, 00:00", or a day from 06:00 to 05:00.
func (p *placing) clocksOf(headings []string) []timeOfDay {
	const day = secondsPerDay * time.Second
	clocks := lists.Map(headings, func(heading string) timeOfDay { clock, _ := clockOfHeading(heading); return clock })
	var stepsBack []int
	for i := 1; i < len(clocks); i++ {
		if clocks[i-1].Wall.Sub(clocks[i].Wall) > time.Hour { // which a change of the clocks does not explain
			stepsBack = append(stepsBack, i)
		}
	}
	if len(stepsBack) != 1 {
		return clocks
	}
	at := stepsBack[0]
	if overMidnight := clocks[at].Wall.Add(day).Sub(clocks[at-1].Wall); overMidnight > day/2 || clocks[at-1].Wall.Sub(anyMidnight) == day || clocks[0].Wall.Before(clocks[len(clocks)-1].Wall) {
		return clocks
	}
	p.note("From the heading %.40q on, they are times of the next day.", headings[at])
	for i := at; i < len(clocks); i++ {
		clocks[i].Wall = clocks[i].Wall.Add(day)
	}
	return clocks
}

// missingKeys are the columns that could take the headings: those of the key, or else those that need a value, or else any.
func (p *placing) missingKeys(valueColumn string) []string {
	free := p.free(valueColumn)
	isKey := func(name string) bool { return slices.Contains(p.table.PrimaryKey, name) && p.needsValue(name) }
	if keys := lists.Filter(free, isKey); len(keys) > 0 || p.table.Type == schema.TimeSeries && p.isFilled(p.table.TimeColumn()) {
		return keys
	}
	if needed := lists.Filter(free, p.needsValue); len(needed) > 0 {
		return needed
	}
	return free
}

// unpivoting is an unpivot at work.
type unpivoting struct {
	*unpivot
	value, heading     *field
	valueAt, headingAt int
	positions          []int
	headings           []Cell
	// day is the date of the current record.
	day        timetext.Time
	emptyCells int64
}

func (c *Converter) newUnpivoting(u *unpivot, value, heading *field) *unpivoting {
	at := &unpivoting{unpivot: u, value: value, heading: heading, valueAt: slices.Index(c.fields, value), headingAt: slices.Index(c.fields, heading)}
	for position, m := range c.mapping {
		if m.isUnpivoted {
			at.positions, at.headings = append(at.positions, position), append(at.headings, Cell{Text: []byte(m.Heading), Kind: Text})
		}
	}
	value.heading = value.column.Name
	return at
}

func (u *unpivoting) fills(f *field) bool { return f == u.value || f == u.heading }

// begin reads the record's date, if f is the time to which the headings are added.
func (u *unpivoting) begin(f *field, r Record) (shown Cell, err error) {
	switch {
	case f != u.heading || u.clocks == nil:
	case f.joined != nil:
		u.day, err = f.joinTime(r)
		shown = f.joined.shown(r)
	default:
		shown = f.cellIn(r)
		u.day, err = f.readDay(shown)
	}
	return shown, err
}

// spread completes the converted record's row for each of its unpivoted cells.
func (c *Converter) spread(r Record, sink Sink) error {
	u := c.unpivot
	for i, position := range u.positions {
		cell := lists.At(r.Cells, position)
		if cell.isBlank() {
			u.emptyCells++
			continue
		}
		var valueErr, headingErr error
		c.row[u.valueAt], valueErr = u.value.value(cell)
		if u.clocks != nil {
			c.row[u.headingAt], headingErr = u.heading.writeTime(u.clocks[i].on(u.day), u.headings[i].Text)
		} else {
			c.row[u.headingAt], headingErr = u.heading.value(u.headings[i])
		}
		var err error
		switch {
		case valueErr != nil:
			err = sink.Problem(c.problem(u.value, c.mapping[position].Heading, cell, valueErr))
		case headingErr == nil:
			err = sink.Row(r.Line, c.row)
		case c.row[u.valueAt] == nil && errors.As(headingErr, new(skippedTime)): // a sheet's filler for the hour that the day lacks
			u.emptyCells++
		default:
			p := c.problem(u.heading, u.heading.heading, u.headings[i], headingErr)
			p.NullValue = ""
			err = sink.Problem(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
