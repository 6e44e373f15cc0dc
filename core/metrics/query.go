package metrics

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/result"
)

// Aggregator makes one value of several, as the admin API numbers them.
type Aggregator int

// The aggregators.
const (
	Avg Aggregator = iota + 1
	Sum
	Max
	Min
)

// NonNegativeRate is the Derivative that gives growth a second.
const NonNegativeRate = 2

// Query asks for one series. Its JSON is that of a reply.
type Query struct {
	Name             string     `json:"name"`
	Downsampler      Aggregator `json:"downsampler"`
	SourceAggregator Aggregator `json:"sourceAggregator"`
	Derivative       int        `json:"derivative"`
	// Sources picks nodes or stores by id. In a reply it lists those that had data.
	Sources []string `json:"sources"`
}

// Series is the answer to a Query.
type Series struct {
	Query  Query
	Points []Point
	// UnmeasuredIn is the version of KWDB, if the series is empty because that version lacks the metric.
	UnmeasuredIn string `json:"-"`
	// extremes is nil until FindExtremes has run, and where the points are single readings.
	extremes *extremes
}

// Point is the value of the sample that begins at Nanos.
type Point struct {
	Nanos int64
	Value float64
}

// Request is the body of a POST to the admin API, in either edition.
type Request struct {
	StartNanos  int64          `json:"start_nanos"`
	EndNanos    int64          `json:"end_nanos"`
	SampleNanos int64          `json:"sample_nanos"`
	Queries     []requestQuery `json:"queries"`
}

type requestQuery struct {
	Name             string     `json:"name"`
	Downsampler      Aggregator `json:"downsampler"`
	SourceAggregator Aggregator `json:"source_aggregator"`
	Derivative       int        `json:"derivative"`
	Sources          []string   `json:"sources,omitempty"`
}

const nanosPerMS = 1_000_000

// wantsFarthest reports a query for the signed value that is farthest from zero. The admin API has no
// such aggregator, so the highest and the lowest are both asked for.
func (q Query) wantsFarthest() bool {
	return q.Name == clockOffsetMetric && q.SourceAggregator == Max && len(q.Sources) != 1
}

// NewRequest asks for the queries over a window. It may add queries after them, which ParseReply folds back in.
func NewRequest(w Window, queries []Query) Request {
	request := Request{StartNanos: w.StartMS * nanosPerMS, EndNanos: w.EndMS * nanosPerMS, SampleNanos: w.SampleMS * nanosPerMS}
	for _, q := range queries {
		request.Queries = append(request.Queries, requestQuery(q))
	}
	for _, q := range queries {
		if q.wantsFarthest() {
			q.SourceAggregator = Min
			request.Queries = append(request.Queries, requestQuery(q))
		}
	}
	return request
}

// ErrNotAReply says that a body is not from KWDB's admin API.
var ErrNotAReply = errors.New("the answer is not KWDB's")

const maxRefusalBytes = 500

// Refusal is a reply with a non-zero code, whatever its HTTP status was.
type Refusal struct {
	Code int
	Text string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s (code %d)", r.Text, r.Code) }

type replySeries struct {
	Query struct {
		Name    string
		Sources []string
	}
	Datapoints []Point
}

// ParseReply gives a series for each query, in their order.
func ParseReply(body []byte, queries []Query) ([]Series, error) {
	var reply struct {
		Code          int
		Desc, Message string
		Results       []replySeries
	}
	switch err := json.Unmarshal(body, &reply); {
	case err == nil && reply.Code != 0:
		return nil, &Refusal{reply.Code, result.Cut(cmp.Or(reply.Desc, reply.Message), maxRefusalBytes)}
	case err != nil || reply.Results == nil:
		return nil, ErrNotAReply
	}
	take := func(name string) (next replySeries) {
		if at := slices.IndexFunc(reply.Results, func(r replySeries) bool { return r.Query.Name == name }); at >= 0 {
			next = reply.Results[at]
			reply.Results = slices.Delete(reply.Results, at, at+1)
		}
		return next
	}
	series := make([]Series, len(queries))
	for i, q := range queries {
		answer := take(q.Name)
		q.Sources = append([]string{}, answer.Query.Sources...)
		slices.SortFunc(q.Sources, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		series[i] = Series{Query: q, Points: answer.Datapoints}
	}
	for i, q := range queries {
		if q.wantsFarthest() {
			keepFarthest(series[i].Points, take(q.Name).Datapoints)
		}
	}
	return series, nil
}

func keepFarthest(highs, lows []Point) {
	for i, high := range highs {
		if at, found := pointAt(lows, high.Nanos); found && -lows[at].Value > high.Value {
			highs[i] = lows[at]
		}
	}
}

func pointAt(points []Point, nanos int64) (at int, found bool) {
	return slices.BinarySearchFunc(points, nanos, func(p Point, nanos int64) int { return cmp.Compare(p.Nanos, nanos) })
}

// UnmarshalJSON reads protobuf's JSON, in which a number may be a string and a zero may be absent.
func (p *Point) UnmarshalJSON(data []byte) error {
	var fields struct{ TimestampNanos, Value json.RawMessage }
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	number := func(raw json.RawMessage) string { return cmp.Or(strings.Trim(string(raw), `"`), "0") }
	var timeErr, valueErr error
	p.Nanos, timeErr = strconv.ParseInt(number(fields.TimestampNanos), 10, 64)
	p.Value, valueErr = strconv.ParseFloat(number(fields.Value), 64)
	return cmp.Or(timeErr, valueErr)
}

// MarshalJSON writes the time as a string, since it is beyond 2^53.
func (p Point) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"timestampNanos":"%d","value":%s}`, p.Nanos, result.AppendFloat(nil, p.Value, 64)), nil
}

// Number is a float whose JSON is a string where JSON has no number for it.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return result.AppendFloat(nil, float64(n), 64), nil }
