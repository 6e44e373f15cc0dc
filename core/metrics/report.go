package metrics

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Report is the data of query-metrics.
type Report struct {
	// Code and Desc are always zero: the vendor's clients check them.
	Code    int      `json:"code"`
	Desc    string   `json:"desc"`
	Window  Window   `json:"window"`
	Results []Result `json:"results"`
	Notice  string   `json:"notice,omitempty"`
}

// Result is one series of a Report.
type Result struct {
	Query Query  `json:"query"`
	Unit  string `json:"unit"`
	// AcrossNodes is given where the series is made of several nodes' or stores'.
	AcrossNodes Combination `json:"across_nodes,omitempty"`
	Summary     *Summary    `json:"summary"`
	Datapoints  []Point     `json:"datapoints,omitzero"`
}

// Summary describes a series. In a Report, Min and Max are of single readings, and the rest of samples.
type Summary struct {
	Points int    `json:"points"`
	Min    Number `json:"min"`
	Max    Number `json:"max"`
	MaxAt  string `json:"max_at"`
	Mean   Number `json:"mean"`
	Last   Number `json:"last"`
}

// Summarize is nil for no points.
func Summarize(points []Point) *Summary {
	if len(points) == 0 {
		return nil
	}
	least, peak, sum := points[0].Value, points[0], 0.0
	for _, p := range points {
		least, sum = min(least, p.Value), sum+p.Value
		if p.Value > peak.Value {
			peak = p
		}
	}
	return &Summary{
		Points: len(points), Min: Number(least), Max: Number(peak.Value), MaxAt: formatMS(peak.Nanos / nanosPerMS),
		Mean: Number(min(max(sum/float64(len(points)), least), peak.Value)), Last: Number(points[len(points)-1].Value),
	}
}

// Report gives the reply to the plan's queries its units and summaries.
func (p Plan) Report(reply []Series) Report {
	report := Report{Window: p.Window}
	// The budget rests on this count, whatever the admin API sends.
	most := int(p.Window.EndMS/p.Window.SampleMS-p.Window.StartMS/p.Window.SampleMS) + 1
	empty, surplus, counters := 0, false, false
	for _, series := range reply {
		m, _ := Find(series.Query.Name) // NewPlan took it from the catalog
		r := Result{Query: series.Query, Unit: m.Unit, Summary: series.summary()}
		if len(series.Query.Sources) > 1 {
			r.AcrossNodes = m.AcrossNodes
		}
		if series.Query.Derivative != 0 {
			r.Unit = "per second"
		} else if m.Kind == counter {
			counters = true
		}
		if !p.ask.SummaryOnly {
			r.Datapoints = append([]Point{}, series.Points[max(len(series.Points)-most, 0):]...)
			surplus = surplus || len(series.Points) > most
		}
		if len(series.Points) == 0 && series.UnmeasuredIn == "" {
			empty++
		}
		report.Results = append(report.Results, r)
	}
	notices := slices.Clone(p.Notices)
	currentSample := p.ask.NowMS / p.Window.SampleMS * p.Window.SampleMS
	if p.Window.sample() > time.Minute && p.Window.EndMS > currentSample {
		notices = append(notices, "The sample that began at "+formatMS(currentSample)+" is not over, so only min and max count it; a shorter window has the latest values.")
	}
	if empty > 0 {
		notices = append(notices, fmt.Sprintf("%d of %d series have no data in this window: the node was not running, "+
			"or the window is too recent or over 90 days old.", empty, len(reply)))
	}
	notices = append(notices, unmeasuredNotice(reply), meansNotice(reply))
	if surplus {
		notices = append(notices, "The admin API sent more points than the window holds; the earliest are left out.")
	}
	if counters {
		notices = append(notices, "A counter only grows until a restart; rate: true gives its growth a second.")
	}
	report.Notice = strings.Join(slices.DeleteFunc(notices, func(notice string) bool { return notice == "" }), " ")
	return report
}
