package metrics

import (
	"math"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
)

// A sample is the mean of its readings, so the highest sample falls as the window, and with it the
// sample, grows. The true extremes take further requests.

const (
	// maxPointsPerRequest keeps a reply under the admin client's limit.
	maxPointsPerRequest = 50_000
	// maxFetchedReadings bounds the single readings that are fetched for one report.
	maxFetchedReadings = 10 * maxPointsPerRequest
)

// Reader asks the admin API, and gives a series for each query.
type Reader func(Window, []Query) ([]Series, error)

// extremes are the lowest and highest readings of a series.
type extremes struct {
	low  float64
	high Point
	// meansBeforeMS, unless it is 0, says that the time before it was seen only in samples.
	meansBeforeMS int64
}

// add takes the points as candidates for the Max or the Min.
func (e *extremes) add(extreme Aggregator, points []Point) {
	for _, p := range points {
		if extreme == Min {
			e.low = min(e.low, p.Value)
		} else if p.Value > e.high.Value {
			e.high = p
		}
	}
}

// keepsExtreme reports whether KWDB can give each sample's true Max or Min. It reduces each source's
// sample before it takes a rate or combines sources, and two nodes need not peak at the same moment.
func (q Query) keepsExtreme(extreme Aggregator) bool {
	return q.Derivative == 0 && (len(q.Sources) == 1 || q.SourceAggregator == extreme && !q.wantsFarthest())
}

// FindExtremes adds to each series of the reply its lowest and highest reading, over the time that
// its samples cover and on to the end of the window.
func (p Plan) FindExtremes(reply []Series, read Reader) error {
	if p.Window.sample() == fineSample {
		return nil
	}
	var bySample, byReading []*Series
	for i := range reply {
		switch s := &reply[i]; {
		case len(s.Points) == 0:
		case s.Query.keepsExtreme(Max) && s.Query.keepsExtreme(Min):
			bySample = append(bySample, s)
		default:
			byReading = append(byReading, s)
		}
	}
	sample, now := p.Window.SampleMS, p.ask.NowMS
	start, end := p.Window.StartMS/sample*sample, min((p.Window.EndMS/sample+1)*sample, now)
	// KWDB leaves out the sample that is not over, so that one is always read in single readings.
	unfinished := min(end, now-clockMargin.Milliseconds()) / sample * sample
	if err := p.findExtremesOf(bySample, max(unfinished, start), end, read); err != nil {
		return err
	}
	return p.findExtremesOf(byReading, start, end, read)
}

// findExtremesOf takes single readings in [from, end), as far back as they are kept and may be fetched,
// and samples before that.
func (p Plan) findExtremesOf(group []*Series, from, end int64, read Reader) error {
	if len(group) == 0 {
		return nil
	}
	affordable := int64(maxFetchedReadings/len(group)) * fineSample.Milliseconds()
	from = max(from, end-affordable, p.ask.NowMS-fineRetention.Milliseconds())
	for _, s := range group {
		s.extremes = &extremes{low: math.Inf(1), high: Point{Value: math.Inf(-1)}}
	}
	if err := p.addSamples(group, from, read); err != nil {
		return err
	}
	return p.addReadings(group, from, end, read)
}

// addSamples adds the samples that begin before a time.
func (p Plan) addSamples(group []*Series, beforeMS int64, read Reader) error {
	window := p.Window
	if window.EndMS = min(window.EndMS, beforeMS-1); window.EndMS < window.StartMS/window.SampleMS*window.SampleMS {
		return nil
	}
	window.StartMS = min(window.StartMS, window.EndMS)
	for _, extreme := range []Aggregator{Max, Min} {
		var queries []Query
		var asked []*Series
		for _, s := range group {
			if q := s.Query; q.keepsExtreme(extreme) {
				q.Downsampler = extreme
				queries, asked = append(queries, q), append(asked, s)
			} else if earlier, _ := pointAt(s.Points, beforeMS*nanosPerMS); earlier > 0 {
				s.extremes.add(extreme, s.Points[:earlier])
				s.extremes.meansBeforeMS = beforeMS
			}
		}
		if queries == nil {
			continue
		}
		reply, err := read(window, queries)
		if err != nil {
			return err
		}
		for i, answer := range reply {
			asked[i].extremes.add(extreme, answer.Points)
		}
	}
	return nil
}

// addReadings adds each stored reading in [from, end).
func (p Plan) addReadings(group []*Series, from, end int64, read Reader) error {
	queries := lists.Map(group, func(s *Series) Query { return s.Query })
	piece := Window{SampleMS: fineSample.Milliseconds()}
	length := int64(max(maxPointsPerRequest/len(group), 1)) * piece.SampleMS
	for piece.StartMS = from; piece.StartMS < min(end, piece.latestStart(p.ask.NowMS)); piece.StartMS += length {
		piece.EndMS = min(piece.StartMS+length, end) - 1
		reply, err := read(piece, queries)
		if err != nil {
			return err
		}
		for i, answer := range reply {
			group[i].extremes.add(Max, answer.Points)
			group[i].extremes.add(Min, answer.Points)
		}
	}
	return nil
}

// summary is nil for no points.
func (s Series) summary() *Summary {
	summary := Summarize(s.Points)
	if e := s.extremes; e != nil && e.low <= e.high.Value {
		summary.Min, summary.Max, summary.MaxAt = Number(e.low), Number(e.high.Value), formatMS(e.high.Nanos/nanosPerMS)
	}
	return summary
}

// meansNotice says where the extremes are those of samples after all.
func meansNotice(reply []Series) string {
	var kinds []string
	var beforeMS int64
	for _, s := range reply {
		if s.extremes == nil || s.extremes.meansBeforeMS == 0 {
			continue
		}
		kind := "a series of several nodes"
		if s.Query.Derivative != 0 {
			kind = "a rate"
		}
		beforeMS = max(beforeMS, s.extremes.meansBeforeMS)
		kinds = lists.AppendNew(kinds, kind)
	}
	if kinds == nil {
		return ""
	}
	return "Before " + formatMS(beforeMS) + ", min and max of " + strings.Join(kinds, " or ") + " may miss a spike shorter than a sample."
}
