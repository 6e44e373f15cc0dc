// Package outagetest records what each node of a cluster in trouble answers to a health check, and
// stands in for that cluster later. A node that refused or hung does so again.
//
// SQL is kept by statement, not by message, so that a recording outlives a change in how a read is sent.
package outagetest

import (
	"encoding/json"

	"kwdb-mcp-server/core/metrics"
)

// Last is the window that is recorded.
const Last = "1m"

// recording has the replies that any node would give once, and those about a node itself for each.
type recording struct {
	AtMS  int64       `json:"at_ms"`
	Hosts []adminHost `json:"hosts"`
	// Liveness, and each of Series, is missing if it hung.
	Liveness json.RawMessage `json:"liveness,omitempty"`
	Series   []seriesReply   `json:"series,omitempty"`
	SQL      sqlHost         `json:"sql"`
}

type adminHost struct {
	Silence metrics.Silence `json:"silence,omitempty"`
	Vars    string          `json:"vars,omitempty"`
}

type seriesReply struct {
	// Asked is a digest of the request's sample and queries.
	Asked string          `json:"asked"`
	Body  json.RawMessage `json:"body"`
}

type sqlHost struct {
	Silence    metrics.Silence   `json:"silence,omitempty"`
	Refusal    *refusal          `json:"refusal,omitempty"`
	Statuses   map[string]string `json:"statuses,omitempty"`
	Statements []statement       `json:"statements,omitempty"`
}

type statement struct {
	SQL     string      `json:"sql"`
	Hangs   bool        `json:"hangs,omitempty"`
	Refusal *refusal    `json:"refusal,omitempty"`
	Params  []uint32    `json:"params,omitempty"`
	Columns []uint32    `json:"columns,omitempty"`
	Rows    [][]*string `json:"rows,omitempty"`
}

type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}
