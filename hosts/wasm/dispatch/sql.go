package dispatch

import (
	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// Classify asks for a sqltext.Report.
type Classify struct {
	Engine       string `json:"engine,omitempty"`
	SQL          string `json:"sql,omitempty"`
	DefaultLimit int    `json:"default_limit,omitempty"`
}

func (c *Classify) report() (sqltext.Report, error) {
	dialect, err := sqltext.ParseDialect(c.Engine)
	if err != nil {
		return sqltext.Report{}, err
	}
	return sqltext.NewReport(c.SQL, dialect, c.DefaultLimit), nil
}

// Hint asks how to correct SQL that an engine rejected.
type Hint struct {
	Engine  string `json:"engine,omitempty"`
	SQL     string `json:"sql"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (h *Hint) run() ([]byte, error) {
	dialect, err := sqltext.ParseDialect(h.Engine)
	if err != nil {
		return nil, err
	}
	return result.Marshal(advice.Hint(advice.Failure{Code: h.Code, Message: h.Message, SQL: h.SQL, Dialect: dialect}))
}
