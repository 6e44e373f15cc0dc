package anomaly

import (
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/scope"
)

// chartedFindings is how many panels can be read in one picture.
const chartedFindings = 4

// seconds places a time on a chart, which draws one that has no zone as UTC.
func (s *search) seconds(t time.Time) float64 {
	offset := 0
	if !s.zoned {
		_, offset = t.In(s.options.Zone).Zone()
	}
	return float64(t.UnixMilli())/1000 + float64(offset)
}

// draw gives the report a chart of the worst findings. readAgain gets a device's rows again, as none are kept.
func (s *search) draw(listed []finding, readAgain func(*readings.Device) (*readings.Series, error)) error {
	if !s.request.Chart || len(listed) == 0 {
		return nil
	}
	chart := plot.Chart{Title: "The worst anomalies, against the expected band", Kind: plot.Line, X: plot.Axis{Name: s.report.TimeColumn, Scale: plot.Times}}
	if len(listed) > chartedFindings {
		chart.Title = fmt.Sprintf("The worst %d of the %d anomalies listed, against the expected band", chartedFindings, len(listed))
	}
	if s.zoned {
		chart.X.Zone = s.options.Zone
	}
	chart.X.Range = plot.Range{Low: s.seconds(listed[0].at), High: s.seconds(listed[0].at)}
	for _, f := range listed[:min(len(listed), chartedFindings)] {
		one, err := readAgain(f.device)
		if err != nil {
			return err
		}
		series := deviceOf(one).series(f.column)
		judgement, err := detect.Judge(series.Series, s.options)
		if err != nil {
			return err
		}
		panel := s.panel(f, series, judgement)
		for _, run := range panel.Series[0].Runs {
			chart.X.Range = chart.X.Range.With(run[0].X).With(run[len(run)-1].X)
		}
		chart.Panels = append(chart.Panels, panel)
	}
	s.report.Chart = &chart
	return nil
}

func (s *search) panel(f finding, series series, j detect.Judgement) plot.Panel {
	name, showsIncrease := s.columns[f.column], f.isCounter && !f.isFall()
	if showsIncrease {
		name = "increase of " + name
	}
	var points []plot.Point
	var band []plot.BandPoint
	for i, at := range series.Times {
		if at <= s.from {
			continue
		}
		x := s.seconds(time.UnixMilli(at))
		switch {
		case showsIncrease:
			points = append(points, plot.Point{X: x, Y: j.Judged[i]})
		case series.Lows != nil:
			points = append(points, plot.Point{X: x, Y: series.Lows[i]}, plot.Point{X: x, Y: series.Highs[i]})
		default:
			points = append(points, plot.Point{X: x, Y: series.Values[i]})
		}
		if showsIncrease == j.IsCounter { // the band of a counter is that of its increase
			band = append(band, plot.BandPoint{X: x, Low: j.Expected[i] - j.Margin[i], High: j.Expected[i] + j.Margin[i]})
		}
	}
	heading := strings.ReplaceAll(string(f.kind), "_", " ")
	device := scope.Caption(f.device.Name)
	if f.isShared() {
		heading = "Fleet: " + heading + ", as on " + device
	} else if device != "" {
		heading = device + ": " + heading
	}
	return plot.BandedPanel(heading, name, points, band, plot.Range{Low: s.seconds(f.start), High: s.seconds(f.end)})
}
