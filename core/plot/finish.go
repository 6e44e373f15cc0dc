package plot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
)

const (
	// Columns share a panel while the smaller still reaches this part of its height.
	leastShare    = 0.1
	maxTitleBytes = 300
)

// Zoned reports whether x is a time with a zone, for which Finish needs the connection's.
func (b *Builder) Zoned() bool {
	return b.err == nil && b.roles.x != none && result.TypeName(b.columns[b.roles.x].OID) == "timestamptz"
}

// Finish gives the chart of the rows so far. zone is nil unless the builder is Zoned.
func (b *Builder) Finish(zone *time.Location) (Chart, Summary, error) {
	if err := b.check(); err != nil {
		return Chart{}, Summary{}, err
	}
	summary := Summary{Kind: b.kind, X: b.xName(), RowCount: b.rows, Notice: strings.Join(b.notices(), " ")}
	chart := Chart{Kind: b.kind, X: Axis{Scale: b.scale, Zone: zone, Labels: b.labels.names, Range: b.span}}
	chart.X.Name = capitalized(caption(summary.X))
	if zone != nil {
		summary.TimeZone = zone.String()
	}
	for _, members := range b.panels() {
		var panel Panel
		for _, value := range members {
			column := b.roles.values[value]
			text := capitalized(caption(b.roles.names[column]))
			for group := range b.traces {
				name, legend := b.roles.names[column], text
				if b.roles.group != none {
					name = b.groups.names[group]
					panel.Name, legend, summary.SeriesBy = text, name, b.roles.names[b.roles.group]
					if scaleOf(b.columns[b.roles.group]) == Numbers { // a bare 7 says nothing
						legend = summary.SeriesBy + " " + name
					}
				}
				t := &b.traces[group][value]
				panel.Series = append(panel.Series, b.seriesOf(t, legend))
				summary.Series = append(summary.Series, b.summarize(t, name, column))
			}
		}
		if values := panel.Values(); !isDrawable(values.Low) || !isDrawable(values.High) {
			panel.divide(maxMagnitude)
			panel.Name = strings.TrimSpace(fmt.Sprintf("%s × %g", panel.Name, maxMagnitude))
		}
		chart.Panels = append(chart.Panels, panel)
	}
	chart.Title = result.Cut(cmp.Or(strings.TrimSpace(b.request.Title), b.title()), maxTitleBytes)
	summary.Title = chart.Title
	return chart, summary, nil
}

func (b *Builder) seriesOf(t *trace, name string) Series {
	timed := b.scale.isTime()
	series := Series{Name: name, Runs: t.runs(timed), Steps: t.steps}
	if b.request.Window != nil {
		series.Runs = withBreaksOf(series.Runs, t.zoomed.runs(timed))
	}
	if b.request.ForView {
		series.texts = lists.Map(series.Points(), func(p Point) pointText { return t.pointTexts[p] })
	}
	return series
}

func (b *Builder) xName() string {
	if b.roles.x == none {
		return "row"
	}
	return b.roles.names[b.roles.x]
}

func (b *Builder) anyTrace(test func(trace) bool) bool {
	return slices.ContainsFunc(slices.Concat(b.traces...), test)
}

func (b *Builder) repeats() bool { return b.anyTrace(func(t trace) bool { return t.repeats }) }

func (b *Builder) check() error {
	switch {
	case b.err != nil:
		return b.err
	case b.rows == 0:
		return errors.New("the query gave no rows, so there is nothing to draw; check its WHERE and time range")
	case b.rows == b.rowsWithoutX:
		return fmt.Errorf("there is nothing to draw: %q, the x axis, is NULL or out of range in every row; leave it out", b.xName())
	case !b.anyTrace(func(t trace) bool { return t.count > 0 }):
		return errors.New("there is nothing to draw: every value is NULL, NaN or infinite; check the columns and the WHERE")
	case b.kind == Bar && b.repeats():
		return fmt.Errorf("a bar shows one value, but several rows have the same %q; aggregate with GROUP BY, "+
			"or name the column that tells them apart in series_by", b.xName())
	}
	return nil
}

func (b *Builder) notices() (notices []string) {
	if b.repeats() {
		notices = append(notices, fmt.Sprintf("Several rows of a series have the same %q, so its line jumps between them: "+
			"name the column that tells them apart in series_by, or aggregate.", b.xName()))
	}
	if b.anyTrace(func(t trace) bool { return t.count > bucketCount }) {
		notices = append(notices, "Rows outnumber pixels, so the picture shows the lowest and highest value at each place, "+
			"and one series can cover another; aggregate by time for a thin line.")
	}
	if b.rowsWithoutX > 0 {
		notices = append(notices, fmt.Sprintf("Rows left out because %q is NULL or out of range: %d.", b.xName(), b.rowsWithoutX))
	}
	if b.anyTrace(func(t trace) bool { return t.missing > 0 }) {
		notices = append(notices, "NULL, NaN and infinite values are counted as missing, and are not drawn.")
	}
	if b.anyTrace(func(t trace) bool { return t.exceedsFloats() }) {
		notices = append(notices, "Values beyond ±1.8e308 count in min and max, but are not drawn, and their series has no mean.")
	}
	if b.anyTrace(func(t trace) bool { return t.steps }) {
		notices = append(notices, "A BOOL is drawn as 0 for false and 1 for true, so its mean is the share of rows, not of time, in which it is true.")
	}
	if len(b.roles.unused) > 0 {
		notices = append(notices, "Columns not drawn: "+result.Cut(strings.Join(b.roles.unused, ", "), maxListBytes)+".")
	}
	return notices
}

// panels lists the value columns of each panel. With groups, each column has its own; without, columns
// of one unit and a like size share one, so that a large one flattens no other. A BOOL has its own, as two would cover each other.
func (b *Builder) panels() (panels [][]int) {
	unit := func(value int) string {
		_, unit := captionAndUnit(b.roles.names[b.roles.values[value]])
		return unit
	}
	for value := range b.roles.values {
		needsOwnPanel := func(other int) bool {
			one, two := b.traces[0][value].magnitude(), b.traces[0][other].magnitude()
			wouldBeFlattened := min(one, two) > 0 && min(one, two) < leastShare*max(one, two)
			return b.roles.group != none || b.traces[0][value].steps || b.traces[0][other].steps || unit(value) != unit(other) || wouldBeFlattened
		}
		if at := slices.IndexFunc(panels, func(members []int) bool { return !slices.ContainsFunc(members, needsOwnPanel) }); at != none {
			panels[at] = append(panels[at], value)
		} else {
			panels = append(panels, []int{value})
		}
	}
	return panels
}
