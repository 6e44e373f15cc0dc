package schema

import (
	"encoding/json"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
)

// Stream is a query of KWDB's that keeps a table filled.
type Stream struct {
	Name    string `json:"name"`
	Query   string `json:"query"`
	Enabled bool   `json:"enabled"`
	// FollowsCorrections says that a corrected or late reading reaches the table.
	FollowsCorrections bool   `json:"follows_corrections"`
	Notice             string `json:"notice"`
}

// AddStream takes a stream that fills the table, as SHOW STREAMS gives it.
func (t *Table) AddStream(name, query, options, status string) {
	// KWDB stores ignore_update too, but never reads it: to a stream, a correction is one more late reading.
	var set struct {
		IgnoreExpired string `json:"ignore_expired"`
	}
	recomputes := json.Unmarshal([]byte(options), &set) == nil && set.IgnoreExpired == "off"
	s := Stream{Name: name, Query: result.Cut(query, maxViewQuery), Enabled: status == "Enable",
		FollowsCorrections: t.Type == TimeSeries && (recomputes || copiesRows(query)),
		Notice:             "The stream fills this table, so write to the table that its query reads. "}
	switch {
	case !s.Enabled:
		s.Notice += "It is switched off, so this table is not up to date."
	case s.FollowsCorrections:
		s.Notice += "A corrected or late reading arrives within minutes; a DELETE does not set that off."
	case t.Type == TimeSeries:
		s.Notice += "A corrected or late reading leaves this table wrong, unless the stream has ignore_expired = 'off', ignore_update = 'off'."
	default:
		s.Notice += "A corrected or late reading leaves this table wrong: only a stream into a time-series table can follow one."
	}
	t.Streams = append(t.Streams, s)
}

// copiesRows holds for a stream that does not group, and so passes on each row however late it is.
func copiesRows(query string) bool {
	t, problem := sqltext.Tokenize(query, sqltext.KWDB)
	return problem == nil && t.Find(0, t.Len(), "group") == t.Len()
}
