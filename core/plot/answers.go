package plot

import (
	"encoding/json"
	"errors"
	"fmt"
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

// BuilderOfTable is a Builder filled with the rows of an earlier answer. The columns in seriesBy, if any, together name its series.
func BuilderOfTable(table Table, request Request, seriesBy ...string) (*Builder, error) {
	columns, rows, err := table.onTheWire()
	if err != nil {
		return nil, err
	}
	if len(seriesBy) > 1 {
		if columns, rows, err = joinColumns(columns, rows, seriesBy); err != nil {
			return nil, err
		}
		request.SeriesBy = columns[len(columns)-1].Name
	} else if len(seriesBy) == 1 {
		request.SeriesBy = seriesBy[0]
	}
	b := NewBuilder(request)
	b.Begin(columns)
	for _, row := range rows {
		if !b.Add(row) {
			break
		}
	}
	return b, nil
}

// onTheWire gives the table as a database would send it.
func (table Table) onTheWire() (columns []result.Column, rows [][][]byte, err error) {
	if len(table.Types) != len(table.Columns) {
		return nil, nil, errors.New("there must be a type for each column")
	}
	for i, name := range table.Columns {
		t := sqltype.Parse(table.Types[i])
		switch {
		case t.Family.IsNumber(): // every number is read from its digits
			t = sqltype.Parse("numeric")
		case !t.Family.IsTime() && t.Family != sqltype.Boolean:
			t = sqltype.Parse("text")
		}
		columns = append(columns, result.Column{Name: name, OID: t.OID})
	}
	for i, values := range table.Rows {
		if len(values) != len(columns) {
			return nil, nil, fmt.Errorf("row %d has %d values for %d columns", i+1, len(values), len(columns))
		}
		rows = append(rows, lists.Map(values, func(value json.RawMessage) []byte { return result.WireOf(value) }))
	}
	return columns, rows, nil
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
