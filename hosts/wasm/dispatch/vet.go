package dispatch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	_ "time/tzdata" // the module reads no files

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/parameter"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/core/tsquery"
)

// Vet asks how a statement is to be sent to KWDB.
type Vet struct {
	SQL      string             `json:"sql"`
	Params   json.RawMessage    `json:"params,omitempty"`
	Version  string             `json:"version,omitempty"`
	TimeZone string             `json:"time_zone,omitempty"`
	Tables   []advice.PlanTable `json:"tables,omitempty"`
	Times    []TimesAnswer      `json:"times,omitempty"`
}

// TimesAnswer is the one row of a query that an earlier answer wanted.
type TimesAnswer struct {
	SQL    string   `json:"sql"`
	Values []string `json:"values"`
}

// Vetted is the result of Vet.
type Vetted struct {
	Method         string `json:"method"`
	Query          string `json:"query,omitempty"`
	Advice         string `json:"advice,omitempty"`
	NeedsFreshPlan bool   `json:"needs_fresh_plan,omitempty"`
	// WantedTimes are queries whose answers would give a faster statement.
	WantedTimes []string `json:"wanted_times,omitempty"`
}

func (v *Vet) run() ([]byte, error) {
	statement, err := sqltext.ParseStatement(v.SQL, sqltext.KWDB)
	if err != nil {
		return nil, err
	}
	var params [][]byte
	if len(v.Params) > 0 {
		if params, err = parameter.Parse(v.Params); err != nil {
			return nil, fmt.Errorf("params %w", err)
		}
	}
	var answer Vetted
	decision, err := tsquery.Decide(statement.Outline(), params, tsquery.Database{
		Release: release.Parse(v.Version), Table: v.table, Zone: v.zone,
		Times: func(sql string) ([]string, bool) {
			if i := slices.IndexFunc(v.Times, func(given TimesAnswer) bool { return given.SQL == sql }); i >= 0 {
				return v.Times[i].Values, true
			}
			if !slices.Contains(answer.WantedTimes, sql) {
				answer.WantedTimes = append(answer.WantedTimes, sql)
			}
			return nil, false
		},
	})
	answer.Method, answer.Query, answer.Advice = decision.Method.String(), decision.SQL, decision.Advice
	answer.NeedsFreshPlan = decision.NeedsFreshPlan
	if refusal, refused := errors.AsType[tsquery.Refusal](err); refused {
		answer.Method, answer.Query, answer.Advice = "refused", "", string(refusal)
	} else if err != nil {
		return nil, err
	}
	return result.Marshal(answer)
}

func (v *Vet) table(path []string) (*schema.Table, error) {
	if table := advice.FindTable(v.Tables, path...); table != nil {
		return table.Definition(), nil
	}
	return nil, fmt.Errorf("tables must have exactly one that %s can mean", sqltext.QuotePath(path...))
}

func (v *Vet) zone() (*time.Location, error) {
	zone, err := timetext.ParseZone(cmp.Or(v.TimeZone, "UTC"), time.LoadLocation)
	if err != nil {
		return nil, fmt.Errorf("time_zone %w", err)
	}
	return zone, nil
}
