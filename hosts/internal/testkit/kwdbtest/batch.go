package kwdbtest

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
)

// startup is the batch of a login. It names the time zone, which the node's answer repeats.
func (c *Client) startup() []string {
	return []string{strings.TrimSpace("Startup " + c.parameters["timezone"])}
}

var (
	passwordLiteral = regexp.MustCompile(`(?i)(\bPASSWORD\s+)'(?:[^']|'')*'`)
	// freshPlan is a comment that differs on every run.
	freshPlan = regexp.MustCompile(` /\* fresh plan \w+ \*/`)
	ping      = regexp.MustCompile(`^(Sync|Query [\s;]*(--.*)?)$`)
)

// batcher turns a connection's messages into batches: a readable line for each message up to a Sync or Query.
type batcher struct {
	lines      []string
	statements map[string]string // name to SQL
	justParsed map[string]bool   // names parsed in the open batch
}

func newBatcher() *batcher {
	return &batcher{statements: map[string]string{}, justParsed: map[string]bool{}}
}

// add returns the batch that message ends, or nil.
func (b *batcher) add(message pgproto3.FrontendMessage) []string {
	line := passwordLiteral.ReplaceAllString(freshPlan.ReplaceAllString(b.describe(message), ""), "$1'***'")
	b.lines = append(b.lines, strings.ToValidUTF8(line, "\uFFFD"))
	switch message.(type) {
	case *pgproto3.Sync, *pgproto3.Query:
		batch := b.lines
		b.lines = nil
		clear(b.justParsed)
		return batch
	}
	return nil
}

func (b *batcher) describe(message pgproto3.FrontendMessage) string {
	switch m := message.(type) {
	case *pgproto3.Query:
		return "Query " + m.String
	case *pgproto3.Parse:
		b.statements[m.Name], b.justParsed[m.Name] = m.Query, true
		return "Parse" + list("types=%d", m.ParameterOIDs) + " " + m.Query
	case *pgproto3.Bind:
		values := make([]string, len(m.Parameters))
		for i, value := range m.Parameters {
			if values[i] = "NULL"; value != nil {
				values[i] = fmt.Sprintf("%q", value)
			}
		}
		return "Bind" + list("values=%s", values) + list("formats=%d", m.ParameterFormatCodes) +
			list("results=%d", m.ResultFormatCodes) + b.earlierSQL(m.PreparedStatement)
	case *pgproto3.Describe:
		if m.ObjectType == 'S' {
			return "Describe statement" + b.earlierSQL(m.Name)
		}
		return "Describe portal"
	case *pgproto3.Execute:
		if m.MaxRows > 0 {
			return fmt.Sprintf("Execute rows=%d", m.MaxRows)
		}
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
}

// earlierSQL gives the text of a statement that an earlier batch parsed.
func (b *batcher) earlierSQL(name string) string {
	if b.justParsed[name] {
		return ""
	}
	return " " + b.statements[name]
}

func list[T any](format string, values []T) string {
	if len(values) == 0 {
		return ""
	}
	return " " + fmt.Sprintf(format, values)
}

// isPing reports whether a batch only checks the connection. Pings depend on timing, so none is recorded.
func isPing(batch []string) bool { return len(batch) == 1 && ping.MatchString(batch[0]) }
