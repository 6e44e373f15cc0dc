package series

import (
	"context"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
)

// LastTime is the time of the last row up to the window's end, as text that until takes. With no row it is "".
func (s *Source) LastTime(ctx context.Context) (string, error) {
	var rows result.Rows
	if s.testsOnlyTags() { // KWDB has the very last row at hand, but under a bound it looks at every device
		if err := s.Query(ctx, "SELECT last_row("+s.TimeSQL()+")"+s.from(s.Condition), &rows); err != nil {
			return "", err
		}
		if last, err := scope.ParseInstant(rows.Value()); err == nil && !last.After(s.To.Time) {
			return last.Text, nil
		}
	}
	err := s.Query(ctx, "SELECT "+s.lastTimeSQL()+s.from(s.TimeSQL()+" <= "+s.To.Literal(), s.Condition), &rows)
	return rows.Value(), err
}
