package plot

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

// Table is the data of a read-query answer, with its rows as arrays.
type Table struct {
	Columns []string            `json:"columns"`
	Types   []string            `json:"column_types"`
	Rows    [][]json.RawMessage `json:"rows"`
}

// maxSplitsTried bounds the passes over a table in search of its series.
const maxSplitsTried = 8

// BuilderOfTable is a Builder filled with the rows of an earlier answer. If rows share an x and the request names no
// series, the first text or integer column that tells them apart does.
func BuilderOfTable(table Table, request Request) (*Builder, error) {
	plain := NewBuilder(request)
	if err := plain.addTable(table); err != nil || request.SeriesBy != "" || !plain.repeats() {
		return plain, err
	}
	var texts, integers []string
	for i, name := range table.Columns {
		switch {
		case i == plain.roles.x:
		case scaleOf(plain.columns[i]) == Labels:
			texts = append(texts, name)
		case sqltype.Parse(table.Types[i]).Family == sqltype.Integer:
			integers = append(integers, name)
		}
	}
	splits := slices.Concat(texts, integers)
	for _, request.SeriesBy = range lists.First(splits, maxSplitsTried) {
		if split := NewBuilder(request); split.addTable(table) == nil && split.check() == nil && !split.repeats() {
			return split, nil
		}
	}
	return plain, nil
}

func (b *Builder) addTable(table Table) error {
	if len(table.Types) != len(table.Columns) {
		return errors.New("there must be a type for each column")
	}
	columns := make([]result.Column, len(table.Columns))
	for i, name := range table.Columns {
		t := sqltype.Parse(table.Types[i])
		switch {
		case t.Family.IsNumber(): // every number is read from its digits
			t = sqltype.Parse("numeric")
		case !t.Family.IsTime() && t.Family != sqltype.Boolean:
			t = sqltype.Parse("text")
		}
		columns[i] = result.Column{Name: name, OID: t.OID}
	}
	b.Begin(columns)
	for i, values := range table.Rows {
		if len(values) != len(columns) {
			return fmt.Errorf("row %d has %d values for %d columns", i+1, len(values), len(columns))
		}
		if !b.Add(lists.Map(values, func(value json.RawMessage) []byte { return result.WireOf(value) })) {
			break
		}
	}
	return nil
}

// metricsAnswer is what a chart needs of a query-metrics answer's data.
type metricsAnswer struct {
	Window  metrics.Window
	Results []struct {
		Query      metrics.Query
		Unit       string
		Datapoints []metrics.Point
	}
}

// OfMetricsAnswer is OfMetrics, for the data of an answer that has been given already.
func OfMetricsAnswer(data []byte, zone *time.Location) (Chart, error) {
	var answer metricsAnswer
	if err := json.Unmarshal(data, &answer); err != nil {
		return Chart{}, err
	}
	if w := answer.Window; len(answer.Results) == 0 || w.StartMS < 0 || w.StartMS >= w.EndMS || w.EndMS/1000 > lastTime {
		return Chart{}, errors.New("the answer has no results, or no window of time")
	}
	report := metrics.Report{Window: answer.Window}
	var reply []metrics.Series
	for _, r := range answer.Results {
		if !strings.HasPrefix(r.Query.Name, "cr.") {
			return Chart{}, fmt.Errorf("%.100q is not the full name of a metric", r.Query.Name)
		}
		report.Results = append(report.Results, metrics.Result{Query: r.Query, Unit: r.Unit})
		reply = append(reply, metrics.Series{Query: r.Query, Points: r.Datapoints})
	}
	return OfMetrics(report, reply, zone)
}
