package database

import (
	"errors"
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

func TestAViewThatMayReadReadingsIsNotPassedWithoutItsQuery(t *testing.T) {
	rowsOf := func(text string) result.Rows { return result.Rows{Values: [][]string{{text}}} }
	const query = "SELECT a FROM d.public.t"
	for name, c := range map[string]struct {
		plan, text         result.Rows
		planErr, textErr   error
		wantQuery, wantErr string
	}{
		"relational":        {plan: rowsOf("scan t"), text: rowsOf(query)},
		"time-series":       {plan: rowsOf("t-s-scan t"), text: rowsOf(query), wantQuery: query},
		"plan is cut short": {plan: result.Rows{TooLarge: true}, text: rowsOf(query), wantQuery: query},
		"plan fails":        {planErr: errors.New("no plan"), text: rowsOf(query), wantErr: "no plan"},
		"text fails":        {plan: rowsOf("t-s-scan t"), textErr: errors.New("no text"), wantErr: "no text"},
		"text is NULL":      {plan: rowsOf("t-s-scan t"), text: rowsOf(""), wantErr: "could not be checked"},
		"view is unlisted":  {plan: rowsOf("t-s-scan t"), wantErr: "could not be checked"},
	} {
		v := vetting{query: func(asked Vetted) (result.Rows, error) {
			if strings.HasPrefix(asked.SQL, "EXPLAIN") {
				return c.plan, c.planErr
			}
			return c.text, c.textErr
		}}
		view, err := v.withQuery(schema.Table{Entry: schema.Entry{Name: "v", Type: schema.View}}, "v")
		if (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) || view.Definition != c.wantQuery {
			t.Errorf("%s: got the query %q and the error %v", name, view.Definition, err)
		}
	}
}
